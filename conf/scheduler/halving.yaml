# Two epochs at the full rate, then halved each epoch (Time-Series-Library's type1).
_target_: tsbench.learning.schedulers.halving
