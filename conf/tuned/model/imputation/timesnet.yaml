# @package _global_
model: {top_k: 3, dropout: 0.0}  # masking is noise enough
