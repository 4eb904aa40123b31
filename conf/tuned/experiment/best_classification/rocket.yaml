# @package _global_
trainer: {refit: true}
