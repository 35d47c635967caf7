"""Copying some items of some baskets, which is most of the work between two searches."""

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import kernel
from patmine.core.pointers import at, prefetch
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets

_ROWS_AHEAD = 16


def projected(baskets: Baskets, rows: Array, is_kept: Array) -> Baskets:
    """Return some baskets, with only the codes that are marked."""
    offsets, codes = baskets.rows.for_kernel()
    room = min(len(rows) * baskets.longest, len(codes)) + 1
    ends, kept = np.zeros(len(rows) + 1, np.int64), np.empty(room, np.int32)
    counts = np.zeros(len(is_kept), np.int64)
    _project(offsets, codes, int32s(rows), is_kept, ends, kept, counts)
    return Baskets(Ragged(ends, kept[: ends[-1]]), baskets.vocabulary, counts)


@kernel
def _project(
    offsets: Int64s,
    codes: Int32s,
    rows: Int32s,
    is_kept: Array,
    ends: Int64s,
    kept: Int32s,
    counts: Int64s,
) -> None:
    offsets, codes, kept, counts = at(offsets, 0), at(codes, 0), at(kept, 0), at(counts, 0)
    top, last = 0, len(rows) - 1
    for i in range(len(rows)):
        prefetch(offsets, rows[min(i + 2 * _ROWS_AHEAD, last)])
        prefetch(codes, offsets[rows[min(i + _ROWS_AHEAD, last)]])
        for entry in range(offsets[rows[i]], offsets[rows[i] + 1]):
            code = kept[top] = codes[entry]
            top += is_kept[code]
        ends[i + 1] = top
    for entry in range(top):
        counts[kept[entry]] += 1
