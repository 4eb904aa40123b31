# Chronos: a pretrained model, zero-shot; needs the chronos extra. Forecasts.
_target_: tsbench.models.estimators.chronos.Chronos
weights: amazon/chronos-bolt-small  # a name on the Hugging Face hub, or a folder; amazon/chronos-2 reads covariates
context: 1024  # rows of history that it reads
