#!/bin/bash
# Make a corpus on one node:
#
#     sbatch tools/preprocess.sbatch parses/ -o corpus.h5
#
#SBATCH --job-name=fastajl
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --requeue

exec fastajl preprocess "$@"
