# @package _global_
model: {d_model: 256, d_ff: 256}
