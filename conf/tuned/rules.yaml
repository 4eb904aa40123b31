# Settings for particular combinations. A rule applies when every name under `when` matches; a list matches any
# of its members. Later rules win over earlier ones, and an experiment and the command line win over all.

# Your own file, which may be small, and is there to be answered.
- when: {dataset: file}
  trainer: {refit: true}
- when: {dataset: file, task: [long_term_forecast, short_term_forecast]}
  task: {calibrate: true, floor: auto}
- when: {dataset: file, task: [forecast, long_term_forecast, imputation, anomaly_detection]}
  trainer: {min_epoch_steps: 40}
- when: {dataset: file, task: [forecast, long_term_forecast]}
  optimizer: {lr: 2e-3}
- when: {dataset: file, model: timesnet, task: [forecast, long_term_forecast, imputation, anomaly_detection, classification]}
  model: {d_model: null, d_ff: null}  # by the number of channels

# Made-up data, for a quick first run.
- when: {dataset: synthetic, task: [forecast, long_term_forecast, imputation]}
  optimizer: {lr: 3e-3}
  trainer: {epochs: 4}
- when: {dataset: synthetic, task: short_term_forecast}
  optimizer: {lr: 3e-3}
  trainer: {epochs: 5}

# Forecasters that are trained in a way of their own.
- when: {task: [forecast, long_term_forecast], model: ridge_mlp}
  optimizer: {lr: 1e-3}
  trainer: {batch_size: 128, keep_start: true}
- when: {task: [forecast, long_term_forecast], model: timemixer}
  optimizer: {lr: 1e-2}
  trainer: {batch_size: 128, patience: 10}

# Forecasters' sizes on the benchmarks.
- when: {task: [forecast, long_term_forecast], model: timesnet, dataset: [etth2, ettm2, weather]}
  model: {d_model: 32, d_ff: 32}
- when: {task: [forecast, long_term_forecast], model: timesnet, dataset: [ettm1, exchange]}
  model: {d_model: 64, d_ff: 64}
- when: {task: [forecast, long_term_forecast], model: timesnet, dataset: [electricity, traffic]}
  model: {d_model: null, d_ff: null}  # by the number of channels
- when: {task: [forecast, long_term_forecast], model: itransformer, dataset: etth1}
  model: {d_model: 256, d_ff: 256}
- when: {task: [forecast, long_term_forecast], model: patchtst, dataset: etth1}
  model: {d_model: 512, d_ff: 2048}
- when: {task: [forecast, long_term_forecast], model: timexer, dataset: etth1}
  model: {d_model: 256, d_ff: 2048}
  trainer: {batch_size: 4}

# The other tasks.
- when: {task: [imputation, anomaly_detection, classification], model: timesnet}
  model: {top_k: 3}
- when: {task: imputation, model: timesnet}
  model: {dropout: 0.0}  # masking is noise enough
- when: {task: anomaly_detection, dataset: smd}
  task: {stride: 100}
  trainer: {epochs: 10}

# What an experiment sets for its own model or data set only, so that it accepts any other.
- when: {experiment: best_anomaly_detection, model: [best_of, pca, nearest, mean]}
  task: {smooth: 15}
- when: {experiment: best_classification, model: [committee, rocket]}
  task: {val_fraction: 0.0}
- when:
    model: transformer
    experiment: [ablation_horizon, ablation_data, ablation_input, ablation_positional, ablation_head,
                 ablation_hyperparameters, ablation_input_plain, ablation_positional_plain, ablation_head_plain]
  model: {d_model: 32, d_ff: 64, layers: 1, dropout: 0.0}
- when: {experiment: timesnet_imputation, model: timesnet}
  model: {dropout: 0.1}
- when: {experiment: timesnet_m4, dataset: m4}
  dataset: {group: yearly}
- when: {experiment: timesnet_msl, model: timesnet}
  model: {d_model: 8, d_ff: 16, layers: 1}
- when: {experiment: transformer_zara1, model: transformer}
  model: {d_model: 512, d_ff: 1024, layers: 6, heads: 8, predict_start_flag: true}
