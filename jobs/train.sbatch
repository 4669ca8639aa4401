#!/bin/bash
# Trains clusternet or nocd, over as many time limits as it takes.
#
#   sbatch [SBATCH_OPTION...] jobs/train.sbatch clusternet|nocd GRAPH RESULT.h5 [DETECT_OPTION...]
#
#SBATCH --job-name=coterie-train
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o) # Slurm runs a copy, so $0 is elsewhere
# shellcheck source=jobs/common.sh
source "${COTERIE_JOBS:-$(dirname -- "${script%%.sbatch*}")}/common.sh" || exit

(($# >= 3)) || { echo "usage: sbatch train.sbatch clusternet|nocd GRAPH RESULT.h5 [DETECT_OPTION...]" >&2; exit 2; }
task=${SLURM_ARRAY_TASK_ID-} result=$3
[[ -z $task ]] || result=${result%.h5}.$task.h5
launch detect "$2" -o "$result" --resume --cache "$(dirname -- "$result")" --method "$1" ${task:+--seed "$task"} "${@:4}"
