# A linear warm-up, then the inverse square root of the step.
_target_: tsbench.learning.schedulers.noam
warmup_epochs: 1
factor: 1.0
d_model: null  # null peaks at factor * optimizer.lr; a width gives the formula of Vaswani et al.
