# @package _global_
optimizer: {lr: 2e-3}
trainer: {min_epoch_steps: 40}
