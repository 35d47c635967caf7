"""Data in the form that miners search."""
