# @package _global_
# TimesNet classifying JapaneseVowels, with the paper's settings.
defaults:
  - override /task: classification
  - override /dataset: uea
  - override /model: timesnet

trainer: {epochs: 60}
