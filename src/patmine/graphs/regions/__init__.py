"""Sets of vertices that stand out within one graph, or between two on the same vertices."""
