# @package _global_
# Rocket, fitted again on the validation cases too before the test.
defaults:
  - override /task: classification
  - override /dataset: uea
  - override /model: rocket
