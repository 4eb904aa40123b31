"""Timings, and the literal forms of the published models that tests and timings compare against."""
