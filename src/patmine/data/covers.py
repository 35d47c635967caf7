"""The baskets that hold given itemsets.

Itemsets are grouped by their rarest item, the *pivot*. Only the pivot's baskets can match, so each
group builds bitsets over those alone.
"""

from itertools import pairwise

import numpy as np

from patmine.core.arrays import Int32s, Int64s, aligned_words, int32s
from patmine.core.bitsets import VECTOR, intersect, lowest_bit, width_for
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, prefetch
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import UNKNOWN

_BLOCK_WIDTH = 8 * VECTOR
_ROWS_AHEAD = 8
_PIECE_NANOSECONDS = 10_000_000
_SHIFTS, _COVER, _FIRST_SLOT = range(3)


def cover_counts(baskets: Baskets, itemsets: Ragged, run: Run) -> Int64s:
    """Count the baskets that hold each itemset. None holds one with an `UNKNOWN` item."""
    if (itemsets.lengths == 1).all():
        return np.append(baskets.item_counts, 0).take(itemsets.values)
    counts = np.where(itemsets.lengths == 0, len(baskets), 0)
    _match(baskets, itemsets, counts, np.empty(0, np.int32), run)
    return counts


def covers(baskets: Baskets, itemsets: Ragged, run: Run) -> Ragged:
    """List the baskets that hold each itemset, by position."""
    counts = cover_counts(baskets, itemsets, run)
    run.hold(5 * int(counts.sum()))
    result = Ragged.from_lengths(counts, np.empty(counts.sum(), np.int32))
    for empty in np.flatnonzero(itemsets.lengths == 0).tolist():
        result.row(empty)[:] = np.arange(len(baskets))
    _match(baskets, itemsets, result.offsets[:-1].copy(), result.values, run)
    return result


def _match(baskets: Baskets, itemsets: Ragged, cursors: Int64s, out: Int32s, run: Run) -> None:
    """Move each itemset's cursor on by its baskets, which are written to `out` if it has room."""
    starts, codes = itemsets.for_kernel()
    by_rarity = int32s([UNKNOWN, *np.argsort(baskets.item_counts, kind="stable")])
    rarity = np.empty_like(by_rarity)
    rarity[by_rarity] = np.arange(len(by_rarity))
    order = np.flatnonzero(itemsets.lengths)
    pivots = by_rarity[np.minimum.reduceat(rarity[codes], starts[order])]
    grouped = np.argsort(pivots, kind="stable")[np.count_nonzero(pivots == UNKNOWN) :]
    order, pivots = order[grouped], pivots[grouped]

    rows, sizes = baskets.item_counts[pivots], itemsets.lengths[order]
    mean_length = len(baskets.rows.values) // max(len(baskets), 1) + 10
    work = sizes * (rows // 256 + 50) + rows * mean_length * (np.diff(pivots, prepend=-1) != 0)
    cuts = np.flatnonzero(np.diff(work.cumsum() // _PIECE_NANOSECONDS, prepend=-1))
    data = (*baskets.rows.for_kernel(), *baskets.occurrences.for_kernel())

    def match_piece(piece: slice) -> None:
        slots = np.zeros(len(baskets.vocabulary), np.int32)
        most_slots = _FIRST_SLOT + min(len(slots), int(sizes[piece].sum()))
        words = aligned_words(most_slots * _BLOCK_WIDTH)
        _match_groups(data, starts, codes, order[piece], pivots[piece], slots, words, cursors, out)

    run.map(match_piece, [slice(*ends) for ends in pairwise([*cuts, len(order)])])


@kernel
def _match_groups(
    data: tuple[Int64s, Int32s, Int64s, Int32s],
    starts: Int64s,
    codes: Int32s,
    order: Int64s,
    pivots: Int32s,
    slots: Int32s,
    words: Int64s,
    cursors: Int64s,
    out: Int32s,
) -> None:
    row_starts, row_codes, occurrence_starts, occurrences = data
    first = 0
    while first < len(order):
        pivot, last, used = pivots[first], first, _FIRST_SLOT
        while last < len(order) and pivots[last] == pivot:
            for entry in range(starts[order[last]], starts[order[last] + 1]):
                if not slots[codes[entry]]:
                    slots[codes[entry]] = used
                    used += 1
            last += 1
        end = occurrence_starts[pivot + 1]
        for block in range(occurrence_starts[pivot], end, 64 * _BLOCK_WIDTH):
            rows, n_rows = at(occurrences, block), min(end - block, 64 * _BLOCK_WIDTH)
            width = width_for(n_rows)
            for word in range(used * width):
                words[word] = 0
            for row in range(n_rows):
                prefetch(row_starts, rows[min(row + 2 * _ROWS_AHEAD, n_rows - 1)])
                prefetch(row_codes, row_starts[rows[min(row + _ROWS_AHEAD, n_rows - 1)]])
                for entry in range(row_starts[rows[row]], row_starts[rows[row] + 1]):
                    words[slots[row_codes[entry]] * width + (row >> 6)] |= 1 << (row & 63)
            # The items that no itemset wants fell in the place of the shifts.
            for word in range(width):
                words[word] = 0
            shifts, cover = at(words, _SHIFTS), at(words, _COVER * width)
            for member in range(first, last):
                itemset, count = order[member], 0
                so_far = at(words, slots[pivot] * width)
                for entry in range(starts[itemset], starts[itemset + 1]):
                    item_rows = at(words, slots[codes[entry]] * width)
                    count = intersect(cover, so_far, item_rows, shifts, width)
                    so_far = cover
                if len(out):
                    _write_rows(at(out, cursors[itemset]), cover, width, rows)
                cursors[itemset] += count
        for member in range(first, last):
            for entry in range(starts[order[member]], starts[order[member] + 1]):
                slots[codes[entry]] = 0
        first = last


@inlined
def _write_rows(out: Int32s, cover: Int64s, width: int, rows: Int32s) -> None:
    written = 0
    for word in range(width):
        bits = cover[word]
        while bits:
            out[written] = rows[64 * word + lowest_bit(bits)]
            written += 1
            bits &= bits - 1
