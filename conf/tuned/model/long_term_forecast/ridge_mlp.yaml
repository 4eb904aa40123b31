# @package _global_
optimizer: {lr: 1e-3}
trainer: {batch_size: 128, keep_start: true}
