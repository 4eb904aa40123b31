# The Server Machine Dataset, a series a machine. Anomalies.
_target_: tsbench.data.sources.monitored.Smd
root: ${data_dir}
url: https://raw.githubusercontent.com/NetManAIOps/OmniAnomaly/7fb0e0acf89ea49908896bcc9f9e80fcfff6baf4/ServerMachineDataset
