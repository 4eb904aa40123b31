"""The command line and the Python API: from overrides to runs, sweeps and answers."""
