# @package _global_
# Kriging.
defaults:
  - override /task: imputation
  - override /dataset: etth1
  - override /model: kriging
