# Telemetry of NASA's SMAP satellite. Anomalies.
_target_: tsbench.data.sources.monitored.Arrays
name: SMAP
root: ${data_dir}
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main
