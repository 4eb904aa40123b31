# A normal distribution; bivariate with correlation for trajectories.
_target_: tsbench.models.heads.gaussian.GaussianHead
feedback: mean  # what a decoder feeds back for its single guess: mean or sample
