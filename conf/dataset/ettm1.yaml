# Electricity transformer 1, every 15 minutes. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: ETT-small/ETTm1.csv
url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTm1.csv
sha256: 6ce1759b1a18e3328421d5d75fadcb316c449fcd7cec32820c8dafda71986c9e
shape: [69680, 7]
borders: [34560, 46080, 57600]  # 12, 4 and 4 months of 30 days
target: OT
