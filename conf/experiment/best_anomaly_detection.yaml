# @package _global_
# The best of three detectors on anomalies injected into validation.
defaults:
  - override /task: anomaly_detection
  - override /dataset: smd
  - override /model: best_of

task: {stride: 1, smooth: 15}
