# shellcheck shell=bash
# Runs coterie on the job's ranks. Before the time limit it has coterie save a checkpoint, and requeues the job.
coterie=${COTERIE:-coterie} cores=${SLURM_CPUS_PER_TASK:-1} signalled=0 child=
ranks=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-1} * ${SLURM_NTASKS_PER_NODE:-1}))} # Slurm 23.02 may set only the last two
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-${OMP_NUM_THREADS:-1}} SRUN_CPUS_PER_TASK=$cores # not every srun inherits it
((cores == 1)) || export SLURM_CPU_BIND=${SLURM_CPU_BIND:-cores}
trap 'signalled=1; echo signalled: stopping at a checkpoint >&2; kill -USR1 "$child" 2>/dev/null' USR1
launch() {
  local status=75 launcher binding=()
  read -ra launcher <<<"${COTERIE_LAUNCHER:-$("$coterie" --launcher)}"
  # Open MPI would squeeze a rank's threads onto one core. It binds to several only where Slurm's CPUs are whole cores.
  if ((cores > 1)) && [[ ${launcher[0]##*/} == mpi* && ${launcher[*]} != *-bind-to* && ${launcher[*]} != *-map-by* ]]; then
    case $("${launcher[0]}" --version 2>&1) in
    *open-mpi*) binding=(--map-by "slot:PE=$cores" --bind-to core) ;;
    *HYDRA*) binding=(-bind-to "core:$cores") ;;
    esac
    [[ ! ${binding-} ]] || "${launcher[@]}" "${binding[@]}" -n "$ranks" true &>/dev/null </dev/null || binding=(--bind-to none)
  fi
  ((signalled)) || { "${launcher[@]}" "${binding[@]}" -n "$ranks" "$coterie" "$@" & child=$!; }
  # A signal ends a wait early, and kills ranks that are still starting, with some other status than 75.
  while [[ $child ]]; do wait "$child"; status=$?; kill -0 "$child" 2>/dev/null || { wait "$child"; status=$?; child=; }; done
  ((status == 75 || (signalled && status != 0 && status != 2))) || return "$status"
  ((${SLURM_RESTART_COUNT:-0} < ${COTERIE_REQUEUES:-20})) || { echo "not requeued: submit the job again to resume it" >&2; exit 75; }
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}" && sleep 300
  exit 75
}
