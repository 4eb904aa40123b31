# @package _global_
model: {d_model: 64, d_ff: 64}
