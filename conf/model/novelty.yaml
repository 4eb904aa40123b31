# Distances to normal windows and forecast residuals, at several lengths. Anomalies.
_target_: tsbench.models.estimators.novelty.Novelty
