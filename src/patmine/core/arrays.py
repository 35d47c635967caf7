"""Names for the NumPy arrays that kernels take."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
# Inside a kernel every element is a plain integer, so the aliases only document the width.
Int32s: TypeAlias = NDArray[Any]
Int64s: TypeAlias = NDArray[Any]


def int32s(values: ArrayLike) -> Int32s:
    """Return `values` in the one form that kernels are compiled for, copying only if needed."""
    return np.require(values, np.int32, ("C", "W", "E"))


def int64s(values: ArrayLike) -> Int64s:
    """Return `values` as `int32s` does, in 64 bits."""
    return np.require(values, np.int64, ("C", "W", "E"))


def aligned_words(count: int, allocate: Callable[..., Array] = np.empty) -> Int64s:
    """Allocate 64-bit words that start on a cache line, so that no vector straddles two."""
    words = allocate(count + 8, np.int64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + count]
