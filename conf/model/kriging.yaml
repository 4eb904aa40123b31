# A Gaussian over the whole window, conditioned on what is observed. Imputation.
_target_: tsbench.models.estimators.kriging.Kriging
span: 48  # steps that the covariance covers, up to half a window; null is the whole window
cells: 340  # span times the channels of a group
