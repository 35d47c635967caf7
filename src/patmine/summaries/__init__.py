"""A few patterns that describe the whole: by compression, tiling, clustering and sampling."""
