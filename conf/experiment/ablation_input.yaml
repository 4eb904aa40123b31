# @package _global_
# Sweep: speeds or positions as input.
defaults:
  - _ablation

sweep: ablation_input
hydra:
  sweeper:
    params:
      task.input_type: speed,position
      seed: 0,1,2
