# @package _global_
model:
  d_model: 512
  d_ff: 1024
  layers: 6
  heads: 8
  predict_start_flag: true
