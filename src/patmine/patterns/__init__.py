"""The result that every miner returns, and the files that it is written to."""
