# A pre-norm encoder-decoder Transformer. Every task.
_target_: tsbench.models.networks.transformer.Transformer
d_model: 64
d_ff: 128
layers: 2
heads: 4
dropout: 0.1
predict_start_flag: false  # one more output, pushed to zero and fed back
position: ${positional_encoding}
