# Ridge classifiers on six kinds of feature, weighted by their leave-one-out errors. Classification.
_target_: tsbench.models.estimators.committee.Committee
members:
  rocket:
    _target_: tsbench.models.estimators.rocket.Rocket
    features: 6000
    smooth: true
  competition:
    _target_: tsbench.models.estimators.competition.Competition
    groups: 32
  shapelets:
    _target_: tsbench.models.estimators.shapelets.Shapelets
    shapes: 2000
  words:
    _target_: tsbench.models.estimators.words.Words
    views: 64
  intervals:
    _target_: tsbench.models.estimators.intervals.Intervals
    features: 2000
  stepwise:
    _target_: tsbench.models.estimators.stepwise.Stepwise
