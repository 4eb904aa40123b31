"""One model a file. `base.py` says what a model must provide."""
