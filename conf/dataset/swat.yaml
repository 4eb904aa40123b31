# A water-treatment testbed, on request from iTrust. Anomalies.
_target_: tsbench.data.monitored.Swat
root: ${data_dir}
