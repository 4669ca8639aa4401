#!/bin/bash
# A scaling study on the job's ranks, half of them, a quarter and so on. Each run leaves FOLDER/RANKS.json and a result
# file with the seconds, bytes and messages of each phase.
#
#   sbatch [SBATCH_OPTION...] jobs/scaling.sbatch strong GRAPH FOLDER [DETECT_OPTION...]
#   sbatch [SBATCH_OPTION...] jobs/scaling.sbatch weak NODES_PER_RANK FOLDER [DETECT_OPTION...]
#
# Strong scaling keeps the graph; weak scaling generates an LFR graph that grows with the ranks. COTERIE_FEWEST_RANKS
# ends the series above 1, for a graph that fewer ranks cannot hold.
#
#SBATCH --job-name=coterie-scaling
#SBATCH --ntasks=8
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o) # Slurm runs a copy, so $0 is elsewhere
# shellcheck source=jobs/common.sh
source "${COTERIE_JOBS:-$(dirname -- "${script%%.sbatch*}")}/common.sh"

[[ $# -ge 3 && ($1 == strong || $1 == weak && $2 =~ ^[1-9][0-9]*$) ]] ||
  refuse "usage: sbatch scaling.sbatch strong GRAPH|weak NODES_PER_RANK FOLDER [DETECT_OPTION...]"
study=$1 folder=$3
split_options "${@:4}"
mkdir -p -- "$folder"
if [[ $study == strong ]]; then
  graphs=("$2")
  convert_once "$folder"
fi

for (( ; ranks >= ${COTERIE_FEWEST_RANKS:-1} && ranks > 0; ranks /= 2)); do
  # After a requeue, a run that was cut off starts afresh: half a run's time would mean nothing.
  [[ ! -e $folder/$ranks.done.$SLURM_JOB_ID ]] || continue
  check_result_is_new "$folder/$ranks.h5"
  if [[ $study == weak ]]; then
    graphs=("$folder/lfr.$(($2 * ranks)).h5")
    [[ -e ${graphs[0]} ]] || launch generate lfr --nodes "$(($2 * ranks))" -o "${graphs[0]}" >&2
  fi
  launch detect "${graphs[@]}" -o "$folder/$ranks.h5" --force --json "${read_options[@]}" "${options[@]}" \
    >"$folder/$ranks.json"
  touch -- "$folder/$ranks.done.$SLURM_JOB_ID"
done
rm -f -- "$folder"/*.done."$SLURM_JOB_ID"
