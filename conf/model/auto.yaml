# Backtests several forecasters and blends them. Forecasts of series.
defaults:
  - seasonal_naive@candidates.seasonal_naive
  - croston@candidates.croston
  - theta@candidates.theta
  - ets@candidates.ets
  - ridge@candidates.ridge
  - trees@candidates.trees
  - chronos@candidates.chronos
  - _self_

_target_: tsbench.models.estimators.auto.Auto
pretrained: false  # add Chronos-2; needs the chronos extra
# Each candidate's share before any backtest. One that is not named has 1, and 0 leaves one out.
prior: {seasonal_naive: 0.05, croston: 0.05, theta: 0.35, ets: 0.5, ridge: 0.25, trees: 3.0, chronos: 3.0}
min_rows: {ridge: 200}  # a candidate is tried only if some series has so many training rows
candidates:
  chronos: {weights: amazon/chronos-2}
