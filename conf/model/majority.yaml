# Baseline: the commonest class. Classification.
_target_: tsbench.models.majority.Majority
