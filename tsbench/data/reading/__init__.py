"""Users' files and frames, read into the kinds of data that tasks take."""
