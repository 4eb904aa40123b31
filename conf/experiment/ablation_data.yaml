# @package _global_
# Sweep: how much of the training data to use.
defaults:
  - _ablation

sweep: ablation_data
hydra:
  sweeper:
    params:
      task.train_fraction: 0.1,0.25,0.5,0.75,1.0
      seed: 0,1,2
