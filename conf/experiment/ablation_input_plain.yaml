# @package _global_
# Sweep: ablation_input in the notebook's plain setting.
defaults:
  - ablation_input
  - _plain

sweep: ablation_input_plain
