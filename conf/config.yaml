defaults:
  - _self_
  - dataset: synthetic
  - model: timesnet
  - head: point
  - positional_encoding: sinusoidal
  - optimizer: adam
  - scheduler: halving
  - logger: none
  - task: long_term_forecast
  - tuned: ${task}+${dataset}+${model}+${experiment}  # those of tuned/rules.yaml that match
  - experiment: none
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
protocol: strict
data_dir: ${default_data_dir:}
sweep: sweep
plots: null  # null draws them for a single run, and leaves a sweep's to its report
metrics: {}  # of your own, as in +metrics.r2_score=sklearn.metrics.r2_score

trainer:
  _target_: tsbench.learning.trainer.Options
  epochs: 10
  batch_size: 32
  min_epoch_steps: 1  # an epoch passes over little data again, until it has this many steps
  eval_batch_size: null  # null suits it to the window's size
  patience: 3
  min_delta: 0.0
  monitor: null  # the validation score that chooses the epoch; null leaves it to the task
  clip_norm: null
  average: null  # decay of a moving average of the weights, which is what is validated and kept
  keep_start: false  # let the untrained model win if no epoch beats it
  refit: false  # after the test, fit again on every row; predict uses that model
  save_every: null
  device: auto
  precision: fp32

hydra:
  run:
    dir: outputs/${unique_name:}
  sweep:
    dir: multirun_outputs/${sweep}
    subdir: ${job_folder:}
  output_subdir: null
  job:
    name: tsbench
    chdir: false
  callbacks:
    note_sweep_folder:
      _target_: tsbench.app.launch.NoteSweepFolder
