# @package _global_
# TimesNet on M4 Yearly, with the paper's settings.
# Its group is set in tuned/rules.yaml.
defaults:
  - override /task: short_term_forecast
  - override /dataset: m4
  - override /model: timesnet

task: {epoch_windows: null}
