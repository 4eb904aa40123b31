# A trained vector for each step.
_target_: tsbench.models.layers.position.Learned
