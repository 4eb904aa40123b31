# Daily rates of eight currencies. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: exchange_rate/exchange_rate.csv
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/exchange_rate/exchange_rate.csv
shape: [7588, 8]
target: OT
