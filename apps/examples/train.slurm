#!/bin/bash
# Data-parallel training on 16 GPUs. Submit it again to resume, on these or on any other number.
#
#   surgkit setup --device cuda                  # once, where the nodes can read the cache
#   sbatch train.slurm train train.yaml --set batchSize=16
#   sbatch train.slurm mae pretrain pretrain.yaml --set preset=base --set clipsAtOnce=32
#
# Those settings give each GPU one part of every step.
#
#SBATCH --job-name=surgkit
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=12
#SBATCH --time=24:00:00
#SBATCH --requeue
set -euo pipefail

# Open MPI 4 or 5 must be on the library path, as after "module load openmpi".
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" surgkit "$@" --device cuda
