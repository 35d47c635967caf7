"""The sequential patterns that set a class apart."""
