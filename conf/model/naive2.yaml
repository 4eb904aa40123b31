# Baseline: the M4 competition's seasonally adjusted last value. Short-term forecasts.
_target_: tsbench.models.estimators.naive2.Naive2
