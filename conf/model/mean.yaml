# Baseline: the training mean. Anomalies and imputation.
_target_: tsbench.models.estimators.mean.Mean
