# Ridge regression and a small network on its residual. Forecasts.
_target_: tsbench.models.networks.ridge_mlp.RidgeMlp
d_model: 256
dropout: 0.3
choose_lookback: true
trust: 0.7  # the share of the network's correction that is kept, as its gain on validation often fades later
