# @package _global_
# Fill in hidden cells.
defaults:
  - override /scheduler: cosine

task:
  _target_: tsbench.tasks.imputation.Imputation
  lookback: null  # the window; null is 96, or less if the data is short
  mask_rate: 0.25
  pattern: scattered  # or blocks
  block: 12  # steps in a block
  mask: null  # a column of 0 and 1, or several: test on the cells that it marks, in place of random ones
  floor: auto  # 0 where the training data is never negative; or a number, or null
  train_fraction: 1.0
  all_arrays: false  # keep every window in pred.npy and true.npy, however large they get

trainer:
  batch_size: 16
  patience: 5
