# Electricity transformer 2, hourly. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: ETT-small/ETTh2.csv
url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTh2.csv
sha256: a3dc2c597b9218c7ce1cd55eb77b283fd459a1d09d753063f944967dd6b9218b
shape: [17420, 7]
borders: [8640, 11520, 14400]  # 12, 4 and 4 months of 30 days
target: OT
