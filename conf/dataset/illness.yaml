# Weekly influenza-like illness in the US. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: illness/national_illness.csv
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/illness/national_illness.csv
shape: [966, 7]
target: OT
lookback: 36
horizon: 24
