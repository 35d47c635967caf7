"""A local page on which to mine one file, and to teach patmine what is interesting."""
