# Telemetry of NASA's SMAP satellite. Anomalies.
_target_: tsbench.data.sources.monitored.Arrays
name: SMAP
root: ${data_dir}
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/2b66e59ee19dac8f6f19fb5d4997f289fdfea357
