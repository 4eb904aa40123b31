# The best of several estimators on validation; as set here, for anomalies.
_target_: tsbench.models.estimators.best_of.BestOf
members:
  - _target_: tsbench.models.estimators.mean.Mean
  - _target_: tsbench.models.estimators.pca.Pca
  - _target_: tsbench.models.estimators.nearest.Nearest
