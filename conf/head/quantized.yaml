# Probabilities over a k-means codebook.
_target_: tsbench.models.heads.quantized.QuantizedHead
codes: null  # null is 1000 points in the plane, or 64 levels for series
path: null  # a clusters.mat to read instead of fitting one
feedback: mean  # the single guess, which a decoder feeds back: the codes' mean, argmax or sample
