# Boosted trees, one model for all series, which correct a statistical forecast. Reads every covariate. Forecasts.
_target_: tsbench.models.estimators.trees.Trees
rounds: 100
leaves: 31  # at most; little data gets fewer
max_rows: 150000  # (origin, step) pairs to learn from, at most
