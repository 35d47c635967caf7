"""A list of lists, as two flat arrays."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl
import pyarrow as pa

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.kernel import kernel
from patmine.core.pointers import at


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row ``i`` is ``values[offsets[i]:offsets[i + 1]]``. The offsets start at 0.

    Examples
    --------
    >>> rows = Ragged.from_lengths([2, 0, 1], np.array([7, 8, 9]))
    >>> rows.take(np.array([2, 0])).to_series().to_list()
    [[9], [7, 8]]
    """

    offsets: Int64s
    values: Array

    @classmethod
    def from_lengths(cls, lengths: Array | Sequence[int], values: Array) -> Ragged:
        """Cut `values` into rows of the given lengths."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
        return cls(offsets, values)

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]], dtype: type) -> Ragged:
        """Convert Python's own rows of integers."""
        return cls.from_lengths([*map(len, rows)], np.fromiter(chain.from_iterable(rows), dtype))

    @classmethod
    def from_pairs(cls, rows: Array, values: Array, height: int) -> Ragged:
        """Put each value in its row, keeping their order."""
        order = np.argsort(rows, kind="stable")
        return cls.from_lengths(np.bincount(rows, minlength=height), values[order])

    @classmethod
    def from_spans(cls, starts: Int64s, stops: Int64s, values: Array) -> Ragged:
        """Copy ``values[start:stop]`` into a row, for each start and stop."""
        lengths = stops - starts
        taken = cls.from_lengths(lengths, np.empty(lengths.sum(), values.dtype))
        source = np.require(values, None, ("C", "W")).view(np.uint8)
        _gather(source, int64s(starts), taken.offsets, values.itemsize, taken.values.view(np.uint8))
        return taken

    @classmethod
    def from_series(cls, lists: pl.Series) -> Ragged:
        """Convert a Polars column of lists of numbers, with no nulls."""
        values = lists.explode(empty_as_null=False).to_numpy()
        return cls.from_lengths(lists.list.len().to_numpy(), values)

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        """Stack the rows of one or more ragged arrays."""
        if len(parts) == 1:
            return parts[0]
        offsets = np.zeros(sum(map(len, parts)) + 1, np.int64)
        row = 0
        for part in parts:
            np.add(part.offsets[1:], offsets[row], out=offsets[row + 1 : row + len(part) + 1])
            row += len(part)
        return cls(offsets, np.concatenate([part.values for part in parts]))

    @classmethod
    def side_by_side(cls, parts: Sequence[Ragged]) -> Ragged:
        """Join the matching rows of one or more ragged arrays."""
        if len(parts) == 1:
            return parts[0]
        return cls.from_series(pl.select(pl.concat_list(p.to_series() for p in parts)).to_series())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int64s:
        """The length of each row."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> Int64s:
        """The row that each value belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def lengths_of(self, rows: slice) -> Int64s:
        """Return the lengths of a run of rows."""
        return self.offsets[1:][rows] - self.offsets[:-1][rows]

    @property
    def nbytes(self) -> int:
        """The memory of both arrays."""
        return self.offsets.nbytes + self.values.nbytes

    def row(self, index: int) -> Array:
        """Return the values of one row."""
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, rows: Array | slice) -> Ragged:
        """Select rows by position, or by a slice with no step, which shares the values."""
        if not isinstance(rows, slice):
            return Ragged.from_spans(self.offsets[:-1][rows], self.offsets[1:][rows], self.values)
        start, stop, _ = rows.indices(len(self))
        offsets = self.offsets[start : max(start, stop) + 1]
        return Ragged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])

    def ranks(self) -> Array:
        """Number a few rows in the order of a dictionary. Equal rows share a number."""
        values = self.values.tolist()
        rows = [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]
        ordered = sorted(rows)
        return np.array([bisect_left(ordered, row) for row in rows], np.int64)

    def sums(self) -> Int64s:
        """Add up each row of integers or Booleans."""
        return np.diff(np.concatenate([[0], np.cumsum(self.values, dtype=np.int64)])[self.offsets])

    def with_values(self, values: Array) -> Ragged:
        """Return rows of the same lengths with other values."""
        return Ragged(self.offsets, values)

    def projected(self, allowed: Array) -> Ragged:
        """Keep in each row the codes that are `allowed`."""
        return self.keeping(allowed[self.values])

    def keeping(self, is_kept: Array) -> Ragged:
        """Keep in each row the values that are marked."""
        return Ragged.from_lengths(self.with_values(is_kept).sums(), self.values[is_kept])

    def rising(self) -> Ragged:
        """Sort each row of codes. Polars would spend microseconds on every row."""
        floors = self.owners << 33
        return self.with_values((np.sort(floors + self.values) - floors).astype(self.values.dtype))

    def pieces(self, size: int) -> list[slice]:
        """Divide the rows into runs of about `size` rows and values together."""
        parts = (len(self) + len(self.values)) // size + 1
        by_values = np.searchsorted(self.offsets, np.arange(1, parts) * size)
        cuts = {*range(0, len(self), size), *np.minimum(by_values, len(self)).tolist(), len(self)}
        return [slice(start, stop) for start, stop in pairwise(sorted(cuts))]

    def for_kernel(self) -> tuple[Int64s, Int32s]:
        """Return the offsets and values in the dtypes that every kernel takes."""
        return int64s(self.offsets), int32s(self.values)

    def to_arrow(self, values: pa.Array | None = None) -> pa.Array:
        """Wrap the rows as Arrow lists, with no copy. `values` stands in for their own."""
        values = arrow_view(self.values) if values is None else values
        buffers = [None, pa.py_buffer(self.offsets)]
        return pa.Array.from_buffers(
            pa.large_list(values.type), len(self), buffers, children=[values]
        )

    def to_series(self) -> pl.Series:
        """Wrap the rows as a Polars column of lists, with no copy."""
        return pl.Series(self.to_arrow())


@kernel
def _gather(source: Array, starts: Int64s, offsets: Int64s, size: int, out: Array) -> None:
    """Copy rows as bytes, `size` to a value, so that one kernel serves every dtype."""
    for row in range(len(starts)):
        old, new = at(source, starts[row] * size), at(out, offsets[row] * size)
        for byte in range((offsets[row + 1] - offsets[row]) * size):
            new[byte] = old[byte]


def arrow_view(numbers: Array) -> pa.Array:
    """Wrap numbers as an Arrow array. `pyarrow.array` would spend a second importing pandas."""
    packed = np.packbits(numbers, bitorder="little") if numbers.dtype == bool else numbers
    buffers = [None, pa.py_buffer(np.ascontiguousarray(packed))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)
