"""Patterns in graphs: frequent, closed and contrasting subgraphs, and regions of one graph."""
