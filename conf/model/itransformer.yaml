# iTransformer: attention across channels. Every task.
_target_: tsbench.models.networks.itransformer.ITransformer
d_model: 128
d_ff: 128
layers: 2
heads: 8
dropout: 0.1
