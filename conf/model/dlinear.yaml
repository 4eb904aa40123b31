# DLinear: linear maps of trend and remainder. Every task.
_target_: tsbench.models.networks.dlinear.DLinear
moving_average: 25
