# shellcheck shell=bash
# Shared by the job scripts: runs iganet-train, and requeues the job until the run is done.
# docs/clusters.md lists the variables that it reads.

checkout=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
# An array's last task has the array's own number, which alone would mean all of its tasks.
job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
job=${job:-$SLURM_JOB_ID}
restarts=${SLURM_RESTART_COUNT:-0}
max_requeues=${IGANET_MAX_REQUEUES:-20}
srun_pid='' stop_requested='' requeue_tried=''
# A job script may put a command here that each task is started through.
task_prefix=()
trap pass_on_stop USR1
trap on_termination TERM

say() { printf 'iganet: job %s: %s\n' "$job" "$*" >&2; }

refuse() {
  say "$@"
  exit 2
}

# split_words ARRAY TEXT splits at blanks, minding quotes and backslashes. Nothing is expanded.
split_words() {
  mapfile -d '' "$1" < <(xargs --no-run-if-empty printf '%s\0' <<<"$2")
  wait $! || refuse "cannot split into words: $2"
}

# has_option NAME ARGUMENT...
has_option() {
  local argument
  for argument in "${@:2}"; do
    if [[ $argument == "$1" || $argument == "$1"=* ]]; then return 0; fi
  done
  return 1
}

# Slurm ends a job with a SIGTERM to each of its processes, a running scontrol included.
ask_slurm() (
  trap '' TERM USR1
  SLURM_TIME_FORMAT=%s scontrol "$@"
)

# job_field NAME prints what Slurm now says of the job, with times in seconds since 1970.
job_field() { ask_slurm show job "$job" | sed -n "s/^\(.* \)\?$1=\([^ ]*\).*/\2/p"; }

was_preempted() { [[ $(job_field PreemptTime) == [0-9]* ]]; }

# A job that is being ended is COMPLETING, whoever ended it. One that was given a grace time, and
# ends later than it was pre-empted, may have been cancelled by its owner.
ended_by_slurm() {
  [ "$(job_field JobState)" = COMPLETING ] || return
  [ "$(job_field Reason)" = TimeLimit ] && return
  local preempted ended
  preempted=$(job_field PreemptTime) ended=$(job_field EndTime)
  [[ $preempted == [0-9]* && $ended == [0-9]* ]] && ((ended - preempted <= 1))
}

# requeue [Incomplete]: with that word Slurm leaves alone a job that was cancelled meanwhile.
requeue() {
  requeue_tried=yes
  if ((restarts >= max_requeues)); then
    say "giving up after $restarts requeues (IGANET_MAX_REQUEUES); submit it again to go on"
  else
    say "requeueing"
    ask_slurm requeue "$@" "$job" || say "Slurm refused to requeue it; submit it again to go on"
  fi
}

# srun hands SIGUSR1 to its tasks, whereas it takes SIGTERM as the order to abandon them.
pass_on_stop() {
  stop_requested=yes
  if [ -n "$srun_pid" ]; then kill -USR1 "$srun_pid" 2>/dev/null; fi
}

# The requeue cannot wait for the checkpoint: SIGKILL may come first, for this script too.
on_termination() {
  if ended_by_slurm; then
    requeue
  elif [ "$(job_field JobState)" = RUNNING ]; then
    pass_on_stop
  fi
}

# was_stopped STATUS: whether the run ended because it was asked to.
was_stopped() {
  case $1 in
    0 | 1 | 2) return 1 ;;
    # The last two are SIGUSR1 and SIGTERM, before the program was ready for them.
    75 | 138 | 143) return 0 ;;
    # When a rank that is still setting up leaves at once, Slurm may kill the others.
    *) [ -n "$stop_requested" ] || was_preempted ;;
  esac
}

# Slurm before 23.02 does not set this, and hands down that of a job which submitted this one.
export_end_time() {
  export SLURM_JOB_END_TIME
  SLURM_JOB_END_TIME=$(job_field EndTime)
  [[ $SLURM_JOB_END_TIME == [0-9]* ]] || unset SLURM_JOB_END_TIME
}

# run_tasks COMMAND... returns srun's status: the highest of its tasks, or that of an MPI_Abort.
run_tasks() {
  if ((${SLURM_NTASKS:-2} > 1)); then export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmix}; fi
  # The first rank to exit with 75 must not get the others killed. srun does not inherit
  # --cpus-per-task in every release of Slurm.
  srun --kill-on-bad-exit=0 --wait=300 --export=ALL --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$@" &
  srun_pid=$!
  # Each signal ends a wait. Once srun is gone, one more gives its status.
  while kill -0 "$srun_pid" 2>/dev/null; do wait "$srun_pid"; done
  wait "$srun_pid"
}

# train DEVICE OPTION... runs iganet-train, on DEVICE unless the options name one, and ends the job.
train() {
  local device=$1 wrapper program status=75
  shift
  [[ $max_requeues =~ ^(0|[1-9][0-9]*)$ ]] || refuse "IGANET_MAX_REQUEUES is not a count: $max_requeues"
  split_words wrapper "${IGANET_WRAPPER:-}"
  program=${IGANET_BIN:-$checkout/build/bin}/iganet-train
  if ((${#wrapper[@]} == 0)); then
    [ -x "$program" ] || refuse "there is no $program; build it on a login node, or set IGANET_BIN"
  elif [ -z "${IGANET_BIN:-}" ]; then
    program=iganet-train
  fi
  has_option --device "$@" || set -- "$@" --device "$device"
  has_option --resume "$@" || set -- "$@" --resume

  say "start $((restarts + 1)) on $SLURM_JOB_NODELIST, $(date '+%F %T')"
  export_end_time
  if [ -z "$stop_requested" ]; then
    run_tasks "${task_prefix[@]}" "${wrapper[@]}" "$program" "$@"
    status=$?
  fi
  say "the run ended with status $status"
  if [ -z "$requeue_tried" ] && was_stopped $status; then
    if [ "$(job_field JobState)" != COMPLETING ]; then
      requeue Incomplete
    elif ended_by_slurm; then
      requeue
    fi
  fi
  exit $status
}
