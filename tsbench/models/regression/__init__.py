"""The least squares behind `ridge`."""
