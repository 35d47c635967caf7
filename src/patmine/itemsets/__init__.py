"""Frequent, closed, maximal and free itemsets."""
