# Adam with decoupled weight decay.
_target_: torch.optim.AdamW
lr: 1e-3
betas: [0.9, 0.999]
eps: 1e-8
weight_decay: 0.01
