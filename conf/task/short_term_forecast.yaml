# @package _global_
# Forecast the last horizon of many short series with one model.
task:
  _target_: tsbench.tasks.short_term_forecast.ShortTermForecast
  lookback: null  # null is lookback_horizons horizons
  horizon: null  # null is the data set's own
  lookback_horizons: 2
  features: null
  train_fraction: 1.0
  loss: smape  # or mape, mase, mse, smape_mase
  reach: null  # training windows end within this many horizons of a series' end; null is M4's rule, or 10
  epoch_windows: 2000  # an epoch takes one window a series, repeated until there are this many

trainer:
  batch_size: 16
