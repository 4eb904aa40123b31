# Baseline: repeat the last season. Forecasts.
_target_: tsbench.models.seasonal_naive.SeasonalNaive
