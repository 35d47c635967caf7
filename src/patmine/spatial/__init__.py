"""Patterns in places and in movement."""
