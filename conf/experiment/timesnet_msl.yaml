# @package _global_
# TimesNet finding anomalies in MSL, with the paper's settings.
# TimesNet's size is set in tuned/rules.yaml.
defaults:
  - override /task: anomaly_detection
  - override /dataset: msl
  - override /model: timesnet

optimizer: {lr: 1e-4}
trainer: {epochs: 1, batch_size: 128}
