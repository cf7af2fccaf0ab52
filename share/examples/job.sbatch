#!/bin/sh
# Profiles a program under Slurm:
#     sbatch --nodes=2 --ntasks=64 job.sbatch ./app ARGUMENT...
# MODES chooses the options. The program needs no relinking. If srun's default does not suit its MPI,
# export SLURM_MPI_TYPE=pmi2 or pmix first.
#SBATCH --job-name=profile
#SBATCH --time=00:30:00
set -eu

profile=profiles/job-$SLURM_JOB_ID.cali
modes=${MODES:-diagnose}
export CALI_CONFIG="spot(output=$profile,$modes),metadata(slurm.job=$SLURM_JOB_ID)"

status=0
# Without the option, a crashed rank leaves the others waiting until the time limit.
srun --kill-on-bad-exit=1 ranktap run -- "$@" || status=$?

# If the program died, fetch what it had recorded before the nodes are wiped.
if [ -d "$profile.journals" ]; then
    nodes=$SLURM_JOB_NUM_NODES
    srun --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 \
        find "${RANKTAP_JOURNAL_DIR:-/dev/shm}" -maxdepth 1 -name 'ranktap-*.journal' \
        -user "$(id -u)" -exec cp -t "$profile.journals" {} + || true
fi
ranktap report "$profile" || [ "$status" -ne 0 ]
exit "$status"
