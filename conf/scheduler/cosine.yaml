# Half a cosine down to zero.
_target_: tsbench.learning.schedulers.cosine
warmup_epochs: 0.2
