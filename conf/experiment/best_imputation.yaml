# @package _global_
# Straight lines and three krigings, blended on validation.
defaults:
  - override /task: imputation
  - override /dataset: etth1
  - override /model: blend
