# The mean of intermittent demand, by the TSB form of Croston's method. Forecasts of series.
_target_: tsbench.models.estimators.croston.Croston
