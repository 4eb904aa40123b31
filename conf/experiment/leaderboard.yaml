# @package _global_
# Sweep: the fast forecasters on five benchmarks and four horizons, at a look-back of 96.
defaults:
  - best_long_term_forecast

sweep: leaderboard
task:
  lookback: 96
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: etth1,etth2,ettm1,weather,exchange
      model: ridge,ridge_mlp
      task.horizon: 96,192,336,720
