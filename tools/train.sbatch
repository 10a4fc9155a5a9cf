#!/bin/bash
# Train one model, through any number of time limits and pre-emptions:
#
#     sbatch tools/train.sbatch corpus.h5 -o model.h5
#
#SBATCH --job-name=fastajl
#SBATCH --cpus-per-task=32
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

fastajl train "$@" --resume &
trainer=$!

# Slurm sends USR1 before the time limit. It sends TERM when it cancels the job or requeues it
# by itself, and then the job must only save.
trap 'kill -USR1 $trainer' USR1
trap 'ended_by_slurm=1; kill -TERM $trainer' TERM

while wait $trainer; status=$?; kill -0 $trainer 2>/dev/null; do :; done
if [[ $status == 75 && -z ${ended_by_slurm-} ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
