# @package _global_
model: {d_model: 256, d_ff: 2048}
trainer: {batch_size: 4}
