# Rectified Adam.
_target_: tsbench.learning.optimizers.RAdam
lr: 1e-3
betas: [0.9, 0.999]
eps: 1e-8
weight_decay: 0.0
