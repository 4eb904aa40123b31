# Nothing leaves the machine.
_target_: tsbench.learning.loggers.Logger
