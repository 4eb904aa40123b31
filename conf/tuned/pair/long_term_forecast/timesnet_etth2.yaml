# @package _global_
model: {d_model: 32, d_ff: 32}
