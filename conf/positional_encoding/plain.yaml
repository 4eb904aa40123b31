# The index 0, 1, 2, ... as one more input feature.
_target_: tsbench.models.layers.position.Plain
