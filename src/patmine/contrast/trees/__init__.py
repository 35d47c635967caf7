"""Contrasts from the paths of decision trees. One inducer serves every method."""
