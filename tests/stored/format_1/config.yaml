seed: 0
protocol: strict
data_dir: /data
sweep: sweep
plots: false
trainer:
  _target_: tsbench.training.trainer.Options
  epochs: 2
  batch_size: 32
  eval_batch_size: null
  patience: 3
  min_delta: 0.0
  monitor: null
  clip_norm: null
  average: null
  keep_start: false
  refit: false
  save_every: null
  device: auto
  precision: fp32
dataset:
  _target_: tsbench.data.file.File
  path: null
  test_path: null
  target: null
  label: null
  time: null
  id: null
  columns: null
  step: null
  season: null
  timezone: null
  day_first: null
  date_format: null
  separator: null
  decimal: null
  missing: null
  header_line: null
  sheet: null
model:
  _target_: tsbench.models.timesnet.TimesNet
  d_model: 4
  d_ff: 4
  layers: 1
  top_k: 5
  kernels: 2
  dropout: 0.1
  time_embedding: timeF
  position:
    _target_: tsbench.models.layers.position.Sinusoidal
head:
  _target_: tsbench.heads.gaussian.GaussianHead
  feedback: mean
positional_encoding:
  _target_: tsbench.models.layers.position.Sinusoidal
optimizer:
  _target_: torch.optim.Adam
  lr: 0.002
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  weight_decay: 0.0
scheduler:
  _target_: tsbench.training.schedulers.halving
logger:
  _target_: tsbench.training.loggers.Logger
task:
  _target_: tsbench.tasks.long_term_forecast.LongTermForecast
  lookback: 14
  horizon: 3
  usual_lookback: null
  features: null
  train_fraction: 1.0
  loss: mse
choices:
  task: long_term_forecast
  model: timesnet
  head: gaussian
  dataset: file
  positional_encoding: sinusoidal
  optimizer: adam
  scheduler: halving
  logger: none
  experiment: none
