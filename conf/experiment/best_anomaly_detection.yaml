# @package _global_
# Distances to normal windows and forecast residuals, for each channel and at several lengths.
defaults:
  - override /task: anomaly_detection
  - override /dataset: smd
  - override /model: novelty

task: {stride: 1}
