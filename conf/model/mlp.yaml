# A residual MLP over the window, attending to neighbours if there are any. Every task.
_target_: tsbench.models.networks.mlp.Mlp
d_model: 256
layers: 2
dropout: 0.0
