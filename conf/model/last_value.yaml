# Baseline: repeat the last value. Forecasts.
_target_: tsbench.models.last_value.LastValue
