# @package _global_
# The same with 20 hypotheses, for the best of 20.
defaults:
  - override /task: trajectory
  - override /dataset: eth_ucy
  - override /model: mlp
  - override /head: hypotheses
  - override /optimizer: adamw

task: {input_type: position, neighbours: 8}
trainer: {epochs: 25, batch_size: 256, average: 0.995, monitor: min_ade_20}
