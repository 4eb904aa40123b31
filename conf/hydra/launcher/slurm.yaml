# One SLURM job for each run. Needs the slurm extra.
defaults:
  - submitit_slurm

timeout_min: 240
max_num_timeout: 20  # how often a job that reaches its time limit is requeued, to resume from its last epoch
cpus_per_task: 4
array_parallelism: 32
