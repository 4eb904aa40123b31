# Jobs side by side on this machine, its cores shared out between them. Needs the joblib extra.
defaults:
  - joblib

n_jobs: 2
