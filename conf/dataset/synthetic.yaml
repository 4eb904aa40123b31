# Seeded, made-up data. Every task, offline.
_target_: tsbench.data.sources.synthetic.Synthetic
rows: 3000
channels: 3
seed: 0
