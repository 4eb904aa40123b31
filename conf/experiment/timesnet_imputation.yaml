# @package _global_
# TimesNet filling ETTh1, at the paper's size, with a cosine schedule and no dropout.
defaults:
  - override /task: imputation
  - override /dataset: etth1
  - override /model: timesnet

task: {mask_rate: 0.125}
