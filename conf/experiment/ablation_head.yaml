# @package _global_
# Sweep: the head.
defaults:
  - _ablation

sweep: ablation_head
hydra:
  sweeper:
    params:
      head: point,gaussian,quantized,hypotheses
      seed: 0,1,2
