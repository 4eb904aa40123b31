# @package _global_
# An MLP with attention over neighbours, for the best single guess.
defaults:
  - override /task: trajectory
  - override /dataset: eth_ucy
  - override /model: mlp
  - override /optimizer: adamw

task: {input_type: position, neighbours: 8}
trainer: {epochs: 25, batch_size: 256, average: 0.995}
