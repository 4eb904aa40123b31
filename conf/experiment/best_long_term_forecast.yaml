# @package _global_
# Ridge with a look-back chosen on validation, and a network on its residual.
defaults:
  - override /task: long_term_forecast
  - override /dataset: etth1
  - override /model: ridge_mlp
  - override /optimizer: adamw
  - override /scheduler: cosine

task: {usual_lookback: 720, loss: huber}
optimizer: {lr: 1e-3}
trainer: {epochs: 5, batch_size: 128, average: 0.99}
