# @package _global_
model: {d_model: 8, d_ff: 16, layers: 1}
