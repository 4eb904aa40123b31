# @package _global_
# What every ablation holds fixed: the small Transformer on zara1, briefly trained.
defaults:
  - override /task: trajectory
  - override /dataset: eth_ucy

trainer:
  epochs: 3
hydra:
  mode: MULTIRUN
