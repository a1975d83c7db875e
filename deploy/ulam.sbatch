#!/bin/sh
# Runs one job on a whole allocation, with no service:
#     sbatch --nodes=8 --time=2:00:00 ulam.sbatch job.json
# The result goes to job.result.json. If the time runs out, the same command goes on from job.db.
#SBATCH --job-name=ulam
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --signal=TERM@10
set -eu
job=${1:?give the file of a job}
shift

exec srun --mpi=pmix --cpu-bind=none \
    ulam-mpi run "$job" --db "${job%.*}.db" --json "$@" >"${job%.*}.result.json"
