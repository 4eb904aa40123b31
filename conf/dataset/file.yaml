# Your own file, at .path. Every task.
_target_: tsbench.data.reading.file.File
path: null
test_path: null
target: null  # the column or columns to forecast
known: null  # columns whose future values are known in advance
static: null  # columns that are constant in a series
holidays: null  # a country code, such as DE
absent: gap  # what a time without a row means: gap or zero
duplicates: error  # rows of one series and time: error, sum, mean or last
label: null  # the column of classes or anomaly labels
events: null  # a file with the start and end of each anomaly, in place of a label column
# Each null below is guessed from the file.
time: null  # a column, a list of them, or none
id: null  # likewise
columns: null
step: null
season: null
timezone: null
day_first: null
date_format: null
separator: null
decimal: null  # point or comma
missing: null  # a value, or a list of them, that marks a gap; [] for none
header_line: null  # 0 for no header
sheet: null
