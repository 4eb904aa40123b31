# Baseline: carry on with the last change. Forecasts and trajectories.
_target_: tsbench.models.constant_velocity.ConstantVelocity
