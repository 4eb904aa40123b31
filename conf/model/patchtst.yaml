# PatchTST: a Transformer over patches of each channel. Every task.
_target_: tsbench.models.networks.patchtst.PatchTST
d_model: 64
d_ff: 128
layers: 1
heads: 2
patch: 16
stride: 8
dropout: 0.1
position: ${positional_encoding}
