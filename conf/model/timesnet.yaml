# TimesNet: 2-D convolutions over folded periods. Every task.
_target_: tsbench.models.networks.timesnet.TimesNet
d_model: 16
d_ff: 32
layers: 2
top_k: 5
kernels: 6
dropout: 0.1
time_embedding: timeF  # or fixed, learned, none
position: ${positional_encoding}
