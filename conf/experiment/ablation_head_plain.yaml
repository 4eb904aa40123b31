# @package _global_
# Sweep: ablation_head in the notebook's plain setting.
defaults:
  - ablation_head
  - _plain

sweep: ablation_head_plain
