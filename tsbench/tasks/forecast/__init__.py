"""Forecasts of series, for any number of them of any length."""
