# The best of several estimators on validation; as set here, for anomalies.
_target_: tsbench.models.best_of.BestOf
members:
  - _target_: tsbench.models.mean.Mean
  - _target_: tsbench.models.pca.Pca
  - _target_: tsbench.models.nearest.Nearest
