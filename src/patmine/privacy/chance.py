"""Random numbers from the system. NumPy's generators can be predicted from their output."""

import math
import os

import numpy as np

from patmine.core.arrays import Array


def uniforms(*shape: int) -> Array:
    """Draw numbers strictly between 0 and 1."""
    words = np.frombuffer(os.urandom(8 * math.prod(shape)), np.uint64).reshape(shape)
    return ((words >> np.uint64(12)) + 0.5) / 2**52


def random_order(count: int) -> Array:
    """Shuffle positions. Rows in their first order could be matched with another list."""
    return np.argsort(uniforms(count))
