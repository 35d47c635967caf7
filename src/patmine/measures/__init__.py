"""What can be computed from the counts of a pattern."""
