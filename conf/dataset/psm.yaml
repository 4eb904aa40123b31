# eBay's pooled server metrics. Anomalies.
_target_: tsbench.data.sources.monitored.Psm
root: ${data_dir}
url: https://raw.githubusercontent.com/eBay/RANSynCoders/948e61eb579815ff2a6bce721332d8220d59ca47/data
