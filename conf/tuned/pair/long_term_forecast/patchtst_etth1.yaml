# @package _global_
model: {d_model: 512, d_ff: 2048}
