# @package _global_
# Sweep: width, depth and learning-rate factor.
defaults:
  - _ablation
  - override /scheduler: noam

sweep: ablation_hyperparameters
hydra:
  sweeper:
    params:
      model.d_model: 32,64
      model.layers: 1,2
      scheduler.factor: 0.5,2
      seed: 0,1,2
