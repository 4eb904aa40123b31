# Reconstruction from the most similar training patches. Anomalies.
_target_: tsbench.models.estimators.nearest.Nearest
span: 10
patches: 4096
neighbours: 5
