# Weights & Biases: one run a job, grouped by sweep.
_target_: tsbench.training.loggers.WandbLogger
mode: online  # or offline
project: tsbench
entity: null
