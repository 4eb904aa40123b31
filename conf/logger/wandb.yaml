# Weights & Biases: one run a job, grouped by sweep.
_target_: tsbench.learning.loggers.WandbLogger
mode: null  # online, offline or disabled; null leaves it to WANDB_MODE and `wandb offline`
project: null  # null is WANDB_PROJECT, or else tsbench
entity: null
finish_timeout: 60  # seconds to wait for uploads at the end of a run; `wandb sync` sends what is left
