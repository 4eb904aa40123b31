# @package _global_
# Sweep: the positional encoding.
defaults:
  - _ablation

sweep: ablation_positional
hydra:
  sweeper:
    params:
      positional_encoding: sinusoidal,plain,learned,none
      seed: 0,1,2
