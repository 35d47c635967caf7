"""What every miner stands on: kernels, bitsets, ragged arrays, the task runner and errors."""
