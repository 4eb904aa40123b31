# Backtests several forecasters and blends them. Forecasts.
defaults:
  - seasonal_naive@candidates.seasonal_naive
  - ridge@candidates.ridge
  - _self_

_target_: tsbench.models.estimators.auto.Auto
pretrained: false  # add Chronos-2; needs the chronos extra
prior: {seasonal_naive: 0.3}  # each candidate's weight before any backtest; one that is not named has 1
