# @package _global_
model: {top_k: 3}
