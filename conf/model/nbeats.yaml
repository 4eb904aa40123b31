# N-BEATS: a stack of residual MLP blocks. Forecasts.
_target_: tsbench.models.networks.nbeats.NBeats
d_model: 256
layers: 3  # in each block
blocks: 4
