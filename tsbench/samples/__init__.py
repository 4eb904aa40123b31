"""Data as models get it: windows, cases and tracks, gathered a batch at a time."""
