#!/bin/sh
# Profiles a program at several rank counts, into a folder that Thicket can load whole:
#     sh sweep.sh runs '1 2 4 8' ./app ARGUMENT...
# LAUNCHER (mpiexec, or srun inside an allocation) starts the ranks. MODES chooses the options.
set -eu
if [ $# -lt 3 ]; then
    echo "Usage: $0 FOLDER 'RANKS...' PROGRAM [ARGUMENT]..." >&2
    exit 2
fi
folder=$1
counts=$2
shift 2

modes=${MODES:-diagnose}
export CALI_CONFIG="spot(outdir=\"$folder\",output=%mpi.world.size%-ranks.cali,$modes)"
for ranks in $counts; do
    ${LAUNCHER:-mpiexec} -n "$ranks" ranktap run -- "$@"
done
ranktap report "$folder"
