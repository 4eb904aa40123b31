# Class probabilities.
_target_: tsbench.models.heads.categorical.CategoricalHead
