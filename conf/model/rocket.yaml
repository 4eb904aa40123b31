# Random convolutions into a ridge classifier. Classification.
_target_: tsbench.models.estimators.rocket.Rocket
features: 20000
smooth: false  # true: a tap reads the mean of the steps around it
