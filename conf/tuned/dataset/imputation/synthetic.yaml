# @package _global_
trainer: {epochs: 4}
optimizer: {lr: 3e-3}
