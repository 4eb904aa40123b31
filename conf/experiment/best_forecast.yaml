# @package _global_
# The first forecast to try on any file: a blend of the candidates that suit it, with intervals.
defaults:
  - override /task: forecast
  - override /model: auto
  - override /optimizer: adamw
  - override /scheduler: cosine

trainer: {epochs: 5, average: 0.99, keep_start: true}
