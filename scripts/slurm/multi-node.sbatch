#!/usr/bin/env bash
# Trains on several nodes with a rank for each NVIDIA GPU, and requeues itself until the run is done:
#   sbatch --nodes=4 scripts/slurm/multi-node.sbatch --config plate.json --steps 100000
# Every rank sees all the GPUs of its node and picks its own, so keep the two counts a node equal.
#SBATCH --job-name=iganet
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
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

train cuda "$@"
