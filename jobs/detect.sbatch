#!/bin/bash
# One detection. Five minutes before the time limit it saves a checkpoint and requeues itself.
#
#   sbatch [SBATCH_OPTION...] jobs/detect.sbatch GRAPH RESULT.h5 [DETECT_OPTION...]
#
#SBATCH --job-name=coterie
#SBATCH --ntasks=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o) # Slurm runs a copy, so $0 is elsewhere
# shellcheck source=jobs/common.sh
source "${COTERIE_JOBS:-$(dirname -- "${script%%.sbatch*}")}/common.sh"

(($# >= 2)) || refuse "usage: sbatch detect.sbatch GRAPH RESULT.h5 [DETECT_OPTION...]"
graphs=("$1")
detect_job "${@:2}"
