# Weekly influenza-like illness in the US. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: illness/national_illness.csv
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/2b66e59ee19dac8f6f19fb5d4997f289fdfea357/illness/national_illness.csv
shape: [966, 7]
target: OT
lookback: 36
horizon: 24
