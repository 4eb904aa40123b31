# @package _global_
model: {d_model: null, d_ff: null}  # by the number of channels
