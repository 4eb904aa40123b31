# Sines and cosines of the step.
_target_: tsbench.models.layers.position.Sinusoidal
