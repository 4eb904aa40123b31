# A water-pump testbed, 34 runs. Anomalies.
_target_: tsbench.data.sources.monitored.Skab
training_rows: 400
root: ${data_dir}
url: https://raw.githubusercontent.com/waico/SKAB/b2c0d46c2971dcbfe71e26087b6d231998bb91c2/data
