# @package _global_
# Sweep: ablation_positional in the notebook's plain setting.
defaults:
  - ablation_positional
  - _plain

sweep: ablation_positional_plain
