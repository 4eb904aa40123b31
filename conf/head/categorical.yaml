# Class probabilities.
_target_: tsbench.heads.categorical.CategoricalHead
