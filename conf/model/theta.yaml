# The Theta method, fitted to each series. Forecasts of series.
_target_: tsbench.models.estimators.theta.Theta
