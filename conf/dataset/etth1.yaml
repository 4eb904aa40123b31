# Electricity transformer 1, hourly. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: ETT-small/ETTh1.csv
url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTh1.csv
sha256: f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066
shape: [17420, 7]
borders: [8640, 11520, 14400]  # 12, 4 and 4 months of 30 days
target: OT
