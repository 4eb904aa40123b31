# @package _global_
# TimesNet filling ETTh1, with the paper's settings but for a cosine schedule.
defaults:
  - override /task: imputation
  - override /dataset: etth1
  - override /model: timesnet

task: {mask_rate: 0.125}
