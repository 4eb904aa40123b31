# Reconstruction from principal components. Anomalies.
_target_: tsbench.models.estimators.pca.Pca
span: 5  # steps in a patch
