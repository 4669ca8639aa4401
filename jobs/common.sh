# shellcheck shell=bash
# What every coterie job does: launch, convert text once, stop ahead of the time limit, and requeue.
#
#   COTERIE           the program; "coterie" by default
#   COTERIE_LAUNCHER  "srun --mpi=pmix" by default; "mpirun" works too, and either may have options
#   COTERIE_REQUEUES  how often a job may requeue itself; 20 by default
set -euo pipefail

coterie=${COTERIE:-coterie}
read -ra launcher <<<"${COTERIE_LAUNCHER:-srun --mpi=pmix}"
ranks=${SLURM_NTASKS:-1}
restarts=${SLURM_RESTART_COUNT:-0}
signalled=
child=

refuse() {
  printf '%s\n' "$1" >&2
  exit 2
}

# --signal=B:USR1 reaches this shell alone. Both launchers pass the signal on to the ranks.
pass_signal() {
  echo "signalled: stopping at a checkpoint" >&2
  signalled=yes
  [[ -z $child ]] || kill -USR1 "$child" 2>/dev/null || true
}
trap pass_signal USR1

requeue() {
  local job=$SLURM_JOB_ID
  # One task of an array has the id of the whole array, and would requeue the others with it.
  [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  if ((restarts < ${COTERIE_REQUEUES:-20})); then
    echo "requeueing job $job" >&2
    scontrol requeue "$job"
    sleep 300 # Slurm ends this run of the script
  fi
  echo "not requeued after $restarts restarts: submit the job again to resume it" >&2
  exit 75
}

# launch ARGUMENT...: runs coterie on $ranks ranks, and returns only if it succeeds.
launch() {
  local status
  [[ -z $signalled ]] || requeue
  # The shell runs a trap during `wait`, but not during a command in the foreground.
  "${launcher[@]}" -n "$ranks" "$coterie" "$@" &
  child=$!
  [[ -z $signalled ]] || pass_signal
  while kill -0 "$child" 2>/dev/null; do wait "$child" || true; done
  wait "$child" && status=0 || status=$?
  child=
  ((status != 0)) || return 0
  # A signal that comes while the ranks are starting kills them, with some other status than 75.
  if ((status == 75)) || [[ -n $signalled && $status != 2 ]]; then requeue; fi
  exit "$status"
}

# Sorts the arguments into $read_options, which say how to parse the graph, and $options.
split_options() {
  local valued='--(format|duplicates|names|(table-)?encoding|columns|separator|header|comments|decimal|ids|matrix)'
  read_options=() options=() table_options=()
  while (($#)); do
    # Truths, seeds and features are still text once the graph is converted.
    [[ $1 != --table-encoding ]] || table_options=("${@:1:2}")
    [[ $1 != --table-encoding=* ]] || table_options=("$1")
    if [[ $1 =~ ^$valued$ && $# -gt 1 ]]; then
      read_options+=("$1" "$2")
      shift
    elif [[ $1 =~ ^$valued= || $1 == --unweighted ]]; then
      read_options+=("$1")
    else
      options+=("$1")
    fi
    shift
  done
}

# convert_once FOLDER: replaces $graphs by one native file in FOLDER, which later jobs load without parsing. Its name
# depends on the inputs' paths, sizes and times and on $read_options, so a stale copy is never taken.
convert_once() {
  local key native argument sources=("${graphs[@]}")
  [[ ${#graphs[@]} != 1 || ${graphs[0]} != *.h5 ]] || return 0
  [[ " ${options[*]} " != *[\ =]@* ]] || return 0 # --truth @NAME needs the original file
  for argument in "${read_options[@]}"; do
    [[ ! -e ${argument#--names=} ]] || sources+=("${argument#--names=}")
  done
  key=$({
    realpath -ez -- "${sources[@]}" | xargs -0 -I{} find -L {} -type f -printf '%p %s %T@\n' | sort
    printf '%s\n' "${read_options[@]}"
  } | sha256sum) || refuse "cannot read the graph"
  native=$1/$(basename -- "${graphs[0]}").${key:0:12}.h5
  if [[ ! -e $native ]]; then
    # Of tasks that start together, one converts. Without locks in the file system each does, which is still safe.
    exec 9>"$native.lock"
    until flock --wait 2 9 || (($? != 1)); do [[ -z $signalled ]] || requeue; done
    [[ -e $native ]] || launch convert "${graphs[@]}" "${read_options[@]}" -o "$native" --force >&2 9>&-
    rm -f -- "$native.lock"
    exec 9>&-
  fi
  graphs=("$native") read_options=("${table_options[@]}")
}

# A job may replace what its own earlier runs wrote, and nothing else without --force.
check_result_is_new() {
  [[ ! -e $1 || $restarts != 0 || " ${options[*]} " == *" --force "* ]] || refuse "$1 exists: pass --force to replace it"
}

# detect RESULT: goes on from RESULT.checkpoint, if an earlier run left one. The caller removes it when all is done.
detect() {
  launch detect "${graphs[@]}" -o "$1" --force --checkpoint "$1.checkpoint" --resume "${read_options[@]}" "${options[@]}"
}

# detect_job RESULT OPTION...: the whole of a job that runs one detection on $graphs. In a job array, each task has its
# own result and, unless the options give one, its own seed.
detect_job() {
  local result=$1
  split_options "${@:2}"
  if [[ -n ${SLURM_ARRAY_TASK_ID-} ]]; then
    result=${result%.h5}.$SLURM_ARRAY_TASK_ID.h5
    options=(--seed "$SLURM_ARRAY_TASK_ID" "${options[@]}")
  fi
  check_result_is_new "$result"
  convert_once "$(dirname -- "$result")"
  detect "$result"
  rm -f -- "$result.checkpoint"
}
