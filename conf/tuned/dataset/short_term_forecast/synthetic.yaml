# @package _global_
trainer: {epochs: 5}
optimizer: {lr: 3e-3}
