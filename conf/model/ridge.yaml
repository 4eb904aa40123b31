# Closed-form ridge regression with a seasonal profile. Forecasts.
_target_: tsbench.models.estimators.ridge.Ridge
choose_lookback: false  # let validation use only the end of the window
