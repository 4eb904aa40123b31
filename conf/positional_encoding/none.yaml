# No encoding.
_target_: tsbench.models.layers.position.NoPosition
