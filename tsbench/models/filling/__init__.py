"""What the models that fill gaps are made of."""
