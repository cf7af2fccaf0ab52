#!/bin/sh
# Profiles a program under Slurm, with the config that Benchpark builds:
#     sbatch --nodes=2 --ntasks=64 job.sbatch ./app ARGUMENT...
# MODES chooses the options. The program needs no relinking.
#SBATCH --job-name=profile
#SBATCH --time=00:30:00
set -eu

profile=profiles/job-$SLURM_JOB_ID.cali
modes=${MODES:-time.exclusive,profile.mpi,comm.stats}
export CALI_CONFIG="spot(output=$profile,$modes),metadata(slurm.job=$SLURM_JOB_ID)"

status=0
srun ranktap run -- "$@" || status=$?
# If the program died, this reports what it had recorded.
ranktap report "$profile" || [ "$status" -ne 0 ]
exit "$status"
