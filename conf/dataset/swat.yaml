# A water-treatment testbed, on request from iTrust. Anomalies.
_target_: tsbench.data.sources.monitored.Swat
root: ${data_dir}
