# @package _global_
# Search on validation with Optuna, and test the winner alone.
# tsbench runs it itself, as Hydra builds sweepers from the hydra_plugins package alone.
hydra:
  mode: MULTIRUN
  sweeper:
    n_trials: 30  # in all, so a larger number extends a search
    n_jobs: null  # trials at a time; null is the parallel launcher's n_jobs, 4 under submitit, and else 1
    prune: true  # stop a trial that does worse than the median of those before it
    seed: 0  # of the choice of trials
    params: null  # ranges, as on the command line
