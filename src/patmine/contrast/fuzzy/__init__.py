"""Contrasts with linguistic labels, and the evolutionary searches for them."""
