# TimeMixer: mixing of trend and season across scales. Every task.
_target_: tsbench.models.networks.timemixer.TimeMixer
d_model: 16
d_ff: 32
layers: 2
halvings: 3
moving_average: 25
dropout: 0.1
dates: false  # the reference embeds time features, which is worse on validation on ETTh1
