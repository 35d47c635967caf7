"""Copied code, and the names that someone forgot to change in it."""
