# @package _global_
# Name the class of a short series.
defaults:
  - override /head: categorical
  - override /optimizer: radam
  - override /scheduler: constant

task:
  _target_: tsbench.tasks.classification.Classification
  val_fraction: 0.2  # 0 for committee and rocket, which can validate by leaving each case out
  train_fraction: 1.0
  fit_on_validation: false  # once validation is scored, fit again with its cases too, and test that model

trainer:
  epochs: 30
  batch_size: 16
  patience: 10
  clip_norm: 4.0
