# The M4 competition; .group is yearly, quarterly, monthly, weekly, daily or hourly. Short-term forecasting.
_target_: tsbench.data.sources.m4.M4
group: hourly
root: ${data_dir}
url: https://raw.githubusercontent.com/Mcompetitions/M4-methods/6c1067e5a57161249b17289a565178dc7a3fb3ca/Dataset
