# Nothing leaves the machine.
_target_: tsbench.training.loggers.Logger
