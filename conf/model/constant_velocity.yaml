# Baseline: carry on with the last change. Forecasts and trajectories.
_target_: tsbench.models.estimators.constant_velocity.ConstantVelocity
