"""The published algorithms for sequential patterns.

Each is a `Source`. Those that know no gaps search as if there were no limits, and the search then
counts each of their patterns within the limits, and grows only those that stay frequent.
"""
