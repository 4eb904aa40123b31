# @package _global_
# Score each row by how badly it is reconstructed.
task:
  _target_: tsbench.tasks.anomaly_detection.AnomalyDetection
  lookback: null  # the window; null is 100, or less if the data is short
  stride: 1  # between training windows
  score_stride: 25  # between scored windows
  smooth: 1  # rows in a centred moving average of the scores
  quantile: 0.99  # of validation scores: the threshold
  vus_window: 100
  train_fraction: 1.0

trainer:
  epochs: 3
