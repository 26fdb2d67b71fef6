#!/usr/bin/env bash
# Trains on one NVIDIA GPU, and requeues itself until the run is done:
#   sbatch scripts/slurm/one-gpu.sbatch --config plate.json --steps 100000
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

train cuda "$@"
