"""The search for sequential patterns: depth first, over batches of nodes."""
