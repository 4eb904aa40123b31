# @package _global_
# Forecast long series from every origin of the test period.
task:
  _target_: tsbench.tasks.long_term_forecast.LongTermForecast
  lookback: null  # null is usual_lookback, or less if the data is short
  horizon: null  # null is the data set's own, or 96
  usual_lookback: null  # null is the data set's own, or 96
  features: null  # M, S or MS; null is MS if a file's dataset.target is set, else M
  train_fraction: 1.0
  loss: mse  # or mae, huber

optimizer:
  lr: 1e-4
