"""Finding the rows of a window that hold a set, or that equal a basket, without reading them all.

Each row has a signature of 512 bits, two for each of its items. The signatures are stored bit by
bit, so a few ANDs leave the rows that may hold a set, however many different items there are.
"""

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.bitsets import lowest_bit
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, prefetch
from patmine.core.ragged import Ragged
from patmine.streams.window import Window, written

ABSENT = -1
_HALF = 256  # of a signature's bits
_AHEAD = 8  # rows


class Signatures:
    """The signatures of a window's rows, which catch up with it when they are used."""

    def __init__(self, window: Window) -> None:
        self._window, self._moves, self._signed = window, -1, 0
        self._slices = np.zeros((2 * _HALF, 0), np.int64)

    def holders(self, itemset: Array) -> Int32s:
        """Return the places of the rows that hold a set. The next call overwrites them."""
        self._catch_up()
        window = self._window
        rows = (window.offsets, window.values, window.is_held)
        words = self._words[: (window.end + 63) >> 6]
        found = _find(self._slices, *rows, int32s(itemset), words, self._places)
        return self._places[:found]

    def _catch_up(self) -> None:
        window = self._window
        if self._moves != window.moves:
            self._moves, self._signed = window.moves, 0
            self._slices[:] = 0
        if window.end > 64 * (width := self._slices.shape[1]):
            wider = (window.end * 3 >> 7) + 1 | 1  # odd, so that slices share no line of the cache
            self._slices = np.pad(self._slices, [(0, 0), (0, wider - width)])
            self._words, self._places = np.empty(wider, np.int64), np.empty(64 * wider, np.int32)
        if self._signed < window.end:
            _sign(window.offsets, window.values, self._signed, window.end, self._slices)
            self._signed = window.end


class Fingerprints:
    """A hash of each of a window's rows, which catches up with it when it is used."""

    def __init__(self, window: Window) -> None:
        self._window, self._moves, self._hashed = window, -1, 0
        self._hashes = np.empty(0, np.int64)

    def places_of(self, rows: Ragged) -> Int64s:
        """Match each row with the oldest equal one that is not yet taken, or with `ABSENT`."""
        window = self._window
        start = self._hashed if self._moves == window.moves else 0
        self._hashes = written(self._hashes, start, _hashes(window.rows.take(slice(start, None))))
        self._moves, self._hashed = window.moves, window.end
        wanted, own = pl.Series(_hashes(rows)), self._hashes[: window.end]
        is_near = pl.Series(own).is_in(wanted.implode()).to_numpy() & window.is_held[: window.end]
        near = np.flatnonzero(is_near)

        def numbered(some: Ragged) -> pl.DataFrame:
            frame = Ragged(*some.rising().for_kernel()).to_series().to_frame("items")
            return frame.with_columns(copy=pl.int_range(pl.len()).over("items"))

        held = numbered(window.rows.take(near)).with_columns(place=near)
        matched = numbered(rows).join(held, ["items", "copy"], "left", maintain_order="left")
        return matched["place"].fill_null(ABSENT).to_numpy()


def _hashes(rows: Ragged) -> Int64s:
    return rows.with_values(pl.Series(rows.values).hash().to_numpy().view(np.int64)).sums()


@inlined
def _bit(code: int, half: int) -> int:
    """Return an item's bit in one half of a signature. No two of 65,536 codes share both."""
    return half * _HALF + (code + half * (37 * (code >> 8) + (code >> 16))) % _HALF


@kernel
def _sign(offsets: Int64s, codes: Int32s, start: int, stop: int, slices: Int64s) -> None:
    for row in range(start, stop):
        for entry in range(offsets[row], offsets[row + 1]):
            for half in range(2):
                slices[_bit(codes[entry], half), row >> 6] |= 1 << (row & 63)


@kernel
def _find(
    slices: Int64s,
    offsets: Int64s,
    codes: Int32s,
    is_held: Array,
    itemset: Int32s,
    words: Int64s,
    places: Int32s,
) -> int:
    words[:] = -1
    for code in itemset:
        one, other = slices[_bit(code, 0)], slices[_bit(code, 1)]
        for word in range(len(words)):
            words[word] &= one[word] & other[word]
    likely = 0
    for word in range(len(words)):
        bits = words[word]
        while bits:
            places[likely] = row = 64 * word + lowest_bit(bits)
            prefetch(offsets, row)
            likely += is_held[row]
            bits &= bits - 1
    found, codes = 0, at(codes, 0)
    for i in range(likely):
        prefetch(codes, offsets[places[min(i + _AHEAD, likely - 1)]])
        row, shared = places[i], 0
        for entry in range(offsets[row], offsets[row + 1]):
            for code in itemset:
                shared += codes[entry] == code
        places[found] = row
        found += shared == len(itemset)
    return found
