# Baseline: repeat the last value. Forecasts.
_target_: tsbench.models.estimators.last_value.LastValue
