# No change.
_target_: tsbench.training.schedulers.constant
