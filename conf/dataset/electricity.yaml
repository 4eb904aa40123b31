# Hourly load of 321 clients. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: electricity/electricity.csv
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/electricity/electricity.csv
shape: [26304, 321]
target: OT
