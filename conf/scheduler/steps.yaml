# Set rates after set epochs (Time-Series-Library's type2).
_target_: tsbench.learning.schedulers.steps
after: [2, 4, 6, 8, 10, 15, 20]
rates: [5e-5, 1e-5, 5e-6, 1e-6, 5e-7, 1e-7, 5e-8]
