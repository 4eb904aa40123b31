# @package _global_
# TimesNet forecasting ETTh1, 96 steps from 96, with its tutorial's settings.
defaults:
  - override /task: long_term_forecast
  - override /dataset: etth1
  - override /model: timesnet

seed: 2021
task: {lookback: 96, horizon: 96}
