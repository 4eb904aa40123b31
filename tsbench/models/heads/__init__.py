"""Heads turn a network's raw outputs into a loss, a point value and samples."""
