# One SLURM job for each run. Needs the slurm extra.
defaults:
  - submitit_slurm

timeout_min: 240
cpus_per_task: 4
array_parallelism: 32
