# No change.
_target_: tsbench.learning.schedulers.constant
