"""The trainer and its parts. They know no task and no model by name."""
