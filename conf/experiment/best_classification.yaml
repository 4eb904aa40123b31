# @package _global_
# A committee of six classifiers, which learns from every training case.
defaults:
  - override /task: classification
  - override /dataset: uea
  - override /model: committee
