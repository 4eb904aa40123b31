# @package _global_
optimizer: {lr: 3e-3}
trainer: {epochs: 4}
