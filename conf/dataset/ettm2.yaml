# Electricity transformer 2, every 15 minutes. Long-term forecasting and imputation.
_target_: tsbench.data.sources.benchmark.Benchmark
root: ${data_dir}
file: ETT-small/ETTm2.csv
url: https://raw.githubusercontent.com/zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTm2.csv
sha256: db973ca252c6410a30d0469b13d696cf919648d0f3fd588c60f03fdbdbadd1fd
shape: [69680, 7]
borders: [34560, 46080, 57600]  # 12, 4 and 4 months of 30 days
target: OT
