# @package _global_
trainer: {min_epoch_steps: 40}
