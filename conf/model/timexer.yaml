# TimeXer: patches of the target, attending to covariates. Every task.
_target_: tsbench.models.networks.timexer.TimeXer
d_model: 64
d_ff: 128
layers: 1
heads: 8
patch: 16
dropout: 0.1
position: ${positional_encoding}
