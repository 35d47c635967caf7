"""Patterns in sequences: frequent, closed, timed and contrasting; rules, episodes and periods."""
