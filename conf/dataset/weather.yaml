# Jena weather, every 10 minutes. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: weather/weather.csv
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main/weather/weather.csv
shape: [52696, 21]
target: OT
