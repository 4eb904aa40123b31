# @package _global_
# Score each row by how far it departs from the normal ones, and flag the farthest.
task:
  _target_: tsbench.tasks.anomaly_detection.AnomalyDetection
  lookback: null  # the window; null is 100, or less if the data is short
  stride: 1  # between training windows
  score_stride: 25  # between scored windows
  smooth: 1  # rows in a centred moving average of the scores
  quantile: 0.99  # of the scores of held-out normal rows: the threshold
  max_rise: 3  # times the threshold, which rises while recent scores run high; 1 keeps it fixed
  vus_window: 100
  train_fraction: 1.0

trainer:
  epochs: 3
