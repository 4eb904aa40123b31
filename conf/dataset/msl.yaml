# Telemetry of NASA's Curiosity rover. Anomalies.
_target_: tsbench.data.sources.monitored.Arrays
name: MSL
root: ${data_dir}
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main
