"""Readers: from files and objects, as people have them, to encoded data."""
