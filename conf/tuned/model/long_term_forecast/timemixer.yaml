# @package _global_
optimizer: {lr: 1e-2}
trainer: {batch_size: 128, patience: 10}
