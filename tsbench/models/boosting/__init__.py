"""The parts of `model=trees`."""
