"""Plots and reports. `Patterns.plot` and `Patterns.report` reach them through the catalogue."""
