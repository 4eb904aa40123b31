# @package _global_
task: {stride: 100}
trainer: {epochs: 10}
