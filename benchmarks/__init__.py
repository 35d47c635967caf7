"""Race patmine against its peers. Run it with `make bench`."""
