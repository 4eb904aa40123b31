# @package _global_
# Forecast long series from every origin of the test period.
task:
  _target_: tsbench.tasks.forecast.task.Forecast
  preset: long
  lookback: null  # null is usual_lookback, or less if the data is short
  horizon: null  # null is the data set's own, or 96
  usual_lookback: null  # null is the data set's own, or two seasons and at least 96
  features: null  # M, S or MS; null is MS if a file has a target, else M
  train_fraction: 1.0
  loss: mse  # or mae, huber
  levels: [90]  # of the intervals, in per cent
  backtests: null  # a number tests that many last horizons, not every origin
  floor: null  # a number; auto, as on your own files, is 0 where the training data is never negative
  calibrate: false  # intervals from validation errors, for every model, as on your own files
  all_arrays: false  # keep every window in pred.npy and true.npy, however large they get

optimizer:
  lr: 1e-4
