"""Fitting: the one trainer and the learners. They know no task and no model by name."""
