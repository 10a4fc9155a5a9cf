"""Independent pieces of work, run in this process, in local processes or as Slurm arrays."""
