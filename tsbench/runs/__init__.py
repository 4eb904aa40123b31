"""A run's folder, and what is done with one or many of them."""
