# @package _global_
# Sweep: how far ahead to predict.
defaults:
  - _ablation

sweep: ablation_horizon
hydra:
  sweeper:
    params:
      task.horizon: 4,8,12,20,30,50
      seed: 0,1,2
