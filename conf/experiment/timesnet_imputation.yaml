# @package _global_
# TimesNet filling ETTh1, with the paper's settings.
defaults:
  - override /task: imputation
  - override /dataset: etth1
  - override /model: timesnet
  - override /scheduler: halving

task: {mask_rate: 0.125, floor: null}
trainer: {patience: 3}
