# Baseline: straight lines across gaps. Imputation.
_target_: tsbench.models.estimators.interpolation.Interpolation
