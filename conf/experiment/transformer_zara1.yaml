# @package _global_
# The TF4AML notebook: a 31.6 M-parameter Transformer on half of the data, tested on zara1.
# The Transformer's size is set in tuned/rules.yaml.
defaults:
  - override /task: trajectory
  - override /dataset: eth_ucy
  - override /model: transformer
  - override /optimizer: adam_noam
  - override /scheduler: noam_paper

task:
  train_fraction: 0.5
  frame: world
  residual: false
  mirror: false
  scale: 1.0
  noise: 0.0
trainer:
  epochs: 40
  batch_size: 512
