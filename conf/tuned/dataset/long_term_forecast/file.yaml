# @package _global_
optimizer: {lr: 2e-3}
