# @package _global_
# Predict where a pedestrian walks next.
defaults:
  - override /model: transformer
  - override /scheduler: cosine

task:
  _target_: tsbench.tasks.trajectory.Trajectory
  lookback: 8
  horizon: 12
  train_fraction: 1.0
  input_type: speed  # or position
  frame: heading  # centred on the last position and turned to the heading; or world
  residual: true  # predict the difference from constant velocity
  neighbours: 0  # how many nearby pedestrians' pasts a model may look at
  # Augmentations of training windows.
  mirror: true
  scale: 1.5  # stretch by up to this factor, either way
  noise: 0.04  # the largest deviation of jitter, in the data's units

optimizer:
  lr: 2e-3
trainer:
  epochs: 10
  batch_size: 128
  patience: null
