# Adam with the moments that go with the Noam schedule.
defaults:
  - adam

betas: [0.9, 0.98]
eps: 1e-9
