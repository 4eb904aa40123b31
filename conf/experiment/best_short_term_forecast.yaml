# @package _global_
# N-BEATS on many windows a series, with averaged weights.
defaults:
  - override /task: short_term_forecast
  - override /dataset: m4
  - override /model: nbeats
  - override /optimizer: adamw
  - override /scheduler: cosine

task: {lookback_horizons: 7, loss: smape_mase, epoch_windows: 50000}
trainer: {epochs: 12, batch_size: 512, average: 0.99, patience: 5, clip_norm: 10.0}
