# A Gaussian over the whole window, conditioned on what is observed. Imputation.
_target_: tsbench.models.estimators.kriging.Kriging
