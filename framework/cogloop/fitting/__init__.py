"""Fitting a scenario's keys to data, and comparing the fits."""
