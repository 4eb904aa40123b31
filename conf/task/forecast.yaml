# @package _global_
# Forecast any number of series of any length, with backtests and intervals.
task:
  _target_: tsbench.tasks.forecast.task.Forecast
  preset: general
  horizon: null  # null is the data set's own, the file's future rows, or one season
  lookback: null  # of models that read a window; null covers two seasons and four horizons where the data allows
  features: null  # M forecasts every column, MS the target from all, S the target from itself
  levels: [90]  # of the intervals, in per cent
  backtests: null  # how many last horizons are tested; null suits it to the data
  floor: auto  # 0 where the training data is never negative; or a number, or null
  calibrate: true  # intervals from backtest errors, for every model
  loss: auto  # mae aims at medians, mse at means; or huber, smape. auto is mae, but mse for slow sellers with a plan
  train_fraction: 1.0
  epoch_windows: 20000  # at most

optimizer:
  lr: 1e-3
trainer:
  batch_size: 128
