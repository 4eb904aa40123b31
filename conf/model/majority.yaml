# Baseline: the commonest class. Classification.
_target_: tsbench.models.estimators.majority.Majority
