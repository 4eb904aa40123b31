# Several whole futures at once; the winner takes all.
_target_: tsbench.models.heads.hypotheses.HypothesesHead
count: 20
