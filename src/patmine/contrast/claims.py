"""Patterns that claim rows in turn: token competition, and the coverage of a list of rules."""

import numpy as np

from patmine.contrast.engine.rows import Rows
from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.bitsets import popcount
from patmine.core.kernel import kernel
from patmine.core.ragged import Ragged

_WORDS_AT_ONCE = 1 << 20


def claims(rows: Rows, sets: Ragged, classes: Array, *, takes_all: bool = False) -> Int64s:
    """Let each pattern claim the free rows of its class that it covers, and count them by class.

    With `takes_all`, a pattern that claims any takes the other classes' rows as well.
    """
    free, starts = rows.every_row.copy(), int64s(rows.starts)
    counts = np.zeros((len(sets), len(starts) - 1), np.int64)
    for piece in sets.pieces(_WORDS_AT_ONCE // max(rows.width, 1) + 1):
        covers = rows.covers(sets.take(piece))
        _claim(covers, int64s(classes[piece]), starts, takes_all, free, counts[piece])
    return counts


@kernel
def _claim(
    covers: Int64s, classes: Int64s, starts: Int64s, takes_all: bool, free: Int64s, counts: Int64s
) -> None:
    for i in range(len(covers)):
        for turn in range(len(starts) - 1):
            c = (classes[i] + turn) % (len(starts) - 1)
            for word in range(starts[c], starts[c + 1]):
                counts[i, c] += popcount(covers[i, word] & free[word])
                free[word] &= ~covers[i, word]
            if not (takes_all and counts[i, classes[i]]):
                break
