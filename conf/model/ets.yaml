# Exponential smoothing with damped trends and additive or multiplicative seasons, fitted to each series. Forecasts of series.
_target_: tsbench.models.estimators.ets.Ets
