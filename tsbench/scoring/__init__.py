"""Predictions to scores. Scoring changes nothing."""
