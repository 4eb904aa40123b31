# The Server Machine Dataset. Anomalies.
_target_: tsbench.data.sources.monitored.Arrays
name: SMD
machines: ServerMachineDataset
root: ${data_dir}
url: https://huggingface.co/datasets/thuml/Time-Series-Library/resolve/main
