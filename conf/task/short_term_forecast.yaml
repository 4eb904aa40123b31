# @package _global_
# Forecast the last horizon of many short series with one model.
task:
  _target_: tsbench.tasks.forecast.task.Forecast
  preset: short
  lookback: null  # null is lookback_horizons horizons, and two seasons where the data allows
  horizon: null  # null is the data set's own
  lookback_horizons: 2
  features: null
  train_fraction: 1.0
  loss: smape  # or mape, mase, mse, smape_mase
  reach: null  # training windows end within this many horizons of a series' end; null is M4's rule, or 10
  epoch_windows: 2000  # an epoch takes one window a series, repeated until there are this many
  levels: [90]  # of the intervals, in per cent
  backtests: null  # how many last horizons are tested; null is 1
  floor: null  # a number; auto, as on your own files, is 0 where the training data is never negative
  calibrate: false  # intervals from validation errors, for every model, as on your own files

trainer:
  batch_size: 16
