"""The quick way for lines that hold nothing but small whole numbers."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import kernel
from patmine.core.pointers import at
from patmine.core.ragged import Ragged
from patmine.io.encode import RawBaskets

_ZERO, _LINE_END, _MINUS = b"0\n-"
_MOST_DIGITS = 9
_NOT_PLAIN = -1


def integer_lines(batches: Iterable[str], separator: str) -> RawBaskets | None:
    """Read what `split_lines` would, unless some item is not a number as Python prints it."""
    rows = integer_rows(batches, separator)
    return None if rows is None else of_integers(rows)


def integer_rows(batches: Iterable[str], separator: str, *, signed: bool = False) -> Ragged | None:
    """Return the numbers of each line that has some, if all are as Python prints them."""
    if separator.isdecimal():
        return None
    parts = []
    for batch in batches:
        text = np.frombuffer(f"{batch}\n".encode(errors="replace"), np.uint8)
        room = len(text) // 2 + 1
        offsets, numbers = np.zeros(room, np.int64), np.empty(room, np.int32)
        if (n_rows := _parse(text, ord(separator), signed, offsets, numbers)) == _NOT_PLAIN:
            return None
        parts.append(Ragged(offsets[: n_rows + 1].copy(), numbers[: offsets[n_rows]].copy()))
    return Ragged.concatenate(parts)


def of_integers(rows: Ragged) -> RawBaskets:
    """Make baskets of numbers from 0 up."""
    if (most := rows.values.max(initial=0)) > len(rows.values):
        return RawBaskets.of(rows.lengths, pl.Series(rows.values))
    # Small numbers serve as their own positions, which spares hashing them.
    is_unused = np.ones(most + 1, bool)
    is_unused[rows.values] = False
    return RawBaskets(rows, pl.int_range(most + 1, eager=True).set(pl.Series(is_unused), None))


@kernel
def _parse(text: Array, separator: int, signed: bool, offsets: Int64s, numbers: Int32s) -> int:
    """Write the numbers of each line that has some. Return the count of those lines."""
    n_rows = count = place = 0
    size, text, numbers = len(text), at(text, 0), at(numbers, 0)
    while place < size:
        is_negative = signed and text[place] == _MINUS
        place += is_negative
        start, number = place, 0
        while _ZERO <= text[place] <= _ZERO + 9:
            number = 10 * number + (text[place] - _ZERO)
            place += 1
        if place - start > (1 if text[start] == _ZERO else _MOST_DIGITS) or (
            is_negative and not number
        ):
            return _NOT_PLAIN
        numbers[count] = -number if is_negative else number
        count += place > start
        if text[place] == _LINE_END:
            if count > offsets[n_rows]:
                n_rows += 1
                offsets[n_rows] = count
        elif text[place] != separator:
            return _NOT_PLAIN
        place += 1
    return n_rows
