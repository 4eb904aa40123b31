# @package _global_
# What every ablation holds fixed: a small Transformer on zara1, whose size is set in tuned/rules.yaml.
defaults:
  - override /task: trajectory
  - override /dataset: eth_ucy

trainer:
  min_epoch_steps: 150  # a small share of the data still gets enough updates
hydra:
  mode: MULTIRUN
