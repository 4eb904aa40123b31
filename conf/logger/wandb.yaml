# Weights & Biases: one run a job, grouped by sweep.
_target_: tsbench.learning.loggers.WandbLogger
mode: online  # or offline
project: tsbench
entity: null
