# @package _global_
# The notebook's view of a track: world coordinates, no residual to constant velocity, no augmentation.
task: {frame: world, residual: false, mirror: false, scale: 1.0, noise: 0.0}
trainer: {epochs: 20}  # it has constant velocity to learn first
