# Ridge regression and a small network on its residual. Forecasts.
_target_: tsbench.models.ridge_mlp.RidgeMlp
d_model: 256
dropout: 0.3
choose_lookback: true
trust: 0.5  # forecast halfway between the ridge and the network, whose gains on validation often fade later
