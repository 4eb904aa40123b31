"""The benchmarks, and made-up data."""
