# Straight lines and three krigings, weighted for each channel and depth in a gap. Imputation.
_target_: tsbench.models.estimators.blend.Blend
members:
  wide:  # 32 channels over 3 steps
    _target_: tsbench.models.estimators.kriging.Kriging
    span: 3
    cells: 96
  middle:
    _target_: tsbench.models.estimators.kriging.Kriging
    span: 12
    cells: 128
  long:  # 7 channels over 48 steps
    _target_: tsbench.models.estimators.kriging.Kriging
    span: 48
    cells: 340
