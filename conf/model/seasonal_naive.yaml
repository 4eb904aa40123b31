# Baseline: repeat the last season. Forecasts.
_target_: tsbench.models.estimators.seasonal_naive.SeasonalNaive
