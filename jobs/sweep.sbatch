#!/bin/bash
# The stages of a sweep. submit-sweep submits all three.
#
#   sweep.sbatch convert|detect|pick GRAPH FOLDER OPTION VALUE,VALUE... [DETECT_OPTION...]
#
#SBATCH --job-name=coterie-sweep
#SBATCH --ntasks=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o) # Slurm runs a copy, so $0 is elsewhere
# shellcheck source=jobs/common.sh
source "${COTERIE_JOBS:-$(dirname -- "${script%%.sbatch*}")}/common.sh"

(($# >= 5)) || refuse "submit a sweep with submit-sweep"
stage=$1 graphs=("$2") folder=$3 option=$4
IFS=, read -ra values <<<"$5"
split_options "${@:6}"

# Every result is scored at resolution 1, since modularities at different resolutions do not compare.
detect_one() {
  local result=$folder/task$1
  options=(--json "$option" "${values[$1]}" "${options[@]}")
  detect "$result.h5" >"$result.json"
  launch score "${graphs[@]}" "$result.h5" "${read_options[@]}" --json >"$result.score.json"
  rm -f -- "$result.h5.checkpoint"
}

pick() {
  local task modularity best
  for task in "${!values[@]}"; do
    modularity=$(grep -Eos '"modularity": *-?[0-9][0-9.eE+-]*' "$folder/task$task.score.json") || continue
    printf 'task%s.h5\t%s\t%s\n' "$task" "${values[task]}" "${modularity##*[: ]}"
  done | LC_ALL=C sort -s -t $'\t' -k 3,3gr >"$folder/ranking.tsv"
  read -r best _ <"$folder/ranking.tsv" || refuse "no task of the sweep finished"
  ln -sf -- "$best" "$folder/best.h5"
  cat -- "$folder/ranking.tsv"
  (($(wc -l <"$folder/ranking.tsv") == ${#values[@]})) || refuse "some tasks did not finish: best.h5 is the best of the rest"
}

case $stage in
convert) convert_once "$folder" ;;
detect)
  convert_once "$folder"
  detect_one "$SLURM_ARRAY_TASK_ID"
  ;;
pick) pick ;;
*) refuse "no stage is called $stage" ;;
esac
