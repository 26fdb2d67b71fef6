#!/usr/bin/env bash
# Trains one run for each task of an array, on one NVIDIA GPU each. A task requeues itself until its
# run is done. Task N takes the seed N, or else the options on line N of a file:
#   sbatch --array=1-8 scripts/slurm/array.sbatch --config plate.json --steps 100000
#   sbatch --array=1-3 scripts/slurm/array.sbatch sweep.txt --steps 100000
# It writes to runs/plate/N or runs/sweep/N, or with --output DIR to DIR/N.
#SBATCH --job-name=iganet
#SBATCH --ntasks=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# sbatch runs a copy of this file, so Slurm is asked where the original is.
submitted=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
[[ $submitted == /* ]] || submitted=$SLURM_SUBMIT_DIR/$submitted
# shellcheck source=scripts/slurm/job.sh
source "${IGANET_JOB_SCRIPTS:-$(dirname "${submitted%%.sbatch*}")}/job.sh" || {
  echo "iganet: set IGANET_JOB_SCRIPTS to the folder that holds job.sh" >&2
  exit 2
}

task=${SLURM_ARRAY_TASK_ID:-}
[ -n "$task" ] || refuse "submit this script with --array, such as --array=1-8"

list='' config='' folder='' own=(--seed "$task") options=()
if [[ ${1:--} != -* ]]; then
  list=$1
  shift
  [ -r "$list" ] || refuse "cannot read $list"
  split_words own "$(awk -v task="$task" 'NR == task' <"$list" | tr -d '\r')"
  ((${#own[@]})) || refuse "$list has no options on line $task; its first line is 1"
elif has_option --seed "$@"; then
  refuse "a task's number is its seed; choose the seeds with --array"
fi

set -- "$@" "${own[@]}"
while (($#)); do
  case $1 in
    --output=* | --config=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
  esac
  case $1 in
    --output)
      folder=${2:-}
      shift
      ;;
    --config) config=${2:-} ;&
    *) options+=("$1") ;;
  esac
  shift
done

name=$(basename -- "${list:-$config}")
train cuda "${options[@]}" --output "${folder:-runs/${name%.*}}/$task"
