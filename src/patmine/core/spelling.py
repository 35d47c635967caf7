"""Rows of codes as text, several times faster than joining a Polars column of lists."""

import numpy as np
import polars as pl
import pyarrow as pa

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import BLOCK, at, copy_blocks
from patmine.core.ragged import Ragged

_OPENING, _CLOSING, _FIRST_WORD = range(3)


class Speller:
    """Joins the words that codes stand for.

    Examples
    --------
    >>> rows = Ragged.from_lengths([2, 0], np.array([1, 0]))
    >>> Speller(pl.Series(["tea", "jam"]), "<", " + ", ">").spell(rows).to_list()
    ['<jam + tea>', '<>']
    """

    def __init__(self, words: pl.Series, opening: str, separator: str, closing: str) -> None:
        texts = pl.concat([pl.Series([opening, closing]), words + separator])
        characters = bytearray(texts.str.join().item().encode() + bytes(BLOCK))
        self._texts = Ragged.from_lengths(
            texts.str.len_bytes().to_numpy(), np.frombuffer(characters, np.uint8)
        )
        self._separator_size = len(separator.encode())

    def spell(self, codes: Ragged) -> pl.Series:
        """Return a text for each row."""
        texts, ends = self._texts, np.zeros(len(codes) + 1, np.int64)
        inputs = (*codes.for_kernel(), texts.offsets, texts.values, self._separator_size, ends)
        _spell(*inputs, np.empty(0, np.uint8))
        out = np.empty(ends[-1] + self._separator_size + BLOCK, np.uint8)
        _spell(*inputs, out)
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(out)]
        return pl.Series(pa.Array.from_buffers(pa.large_string(), len(codes), buffers))


@kernel
def _spell(
    offsets: Int64s,
    codes: Int32s,
    starts: Int64s,
    characters: Array,
    separator_size: int,
    ends: Int64s,
    out: Array,
) -> None:
    """Find where each row's text ends, and write the texts if `out` has room."""
    top = 0
    for row in range(len(offsets) - 1):
        top = _append(out, top, characters, starts[_OPENING], starts[_OPENING + 1])
        for entry in range(offsets[row], offsets[row + 1]):
            word = _FIRST_WORD + codes[entry]
            top = _append(out, top, characters, starts[word], starts[word + 1])
        top -= separator_size * (offsets[row + 1] > offsets[row])
        top = ends[row + 1] = _append(out, top, characters, starts[_CLOSING], starts[_CLOSING + 1])


@inlined
def _append(out: Array, top: int, characters: Array, start: int, end: int) -> int:
    if len(out):
        copy_blocks(at(out, top), at(characters, start), end - start)
    return top + end - start
