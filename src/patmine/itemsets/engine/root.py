"""The start of a search: a frame whose only child is the root, over the baskets that matter."""

import numpy as np

from patmine.core.arrays import Int32s, Int64s, aligned_words
from patmine.core.kernel import kernel
from patmine.core.pointers import BLOCK
from patmine.core.sorting import DIGITS
from patmine.data.baskets import Baskets
from patmine.itemsets.engine.stack import END, FRAME, NO_ITEM, STATUS, Goal, Stack
from patmine.itemsets.query import ItemsetQuery

_DROPPED, _REQUIRED = -1, -2


def first_stack(baskets: Baskets, query: ItemsetQuery, goal: Goal, records: int) -> Stack:
    """Return a stack that is about to open the root: the required items, or the empty set."""
    is_frequent = baskets.item_counts >= goal.min_count
    is_frequent[query.required] = False
    tail = np.flatnonzero(is_frequent & query.allowed)
    excluded = np.flatnonzero(is_frequent & ~query.allowed & goal.closed)
    items = np.concatenate([tail, [NO_ITEM], excluded]).astype(np.int32)
    numbers = np.full(len(is_frequent), _DROPPED, np.int32)
    numbers[tail] = 1 + np.arange(len(tail))
    numbers[excluded] = 2 + len(tail) + np.arange(len(excluded))
    numbers[query.required] = _REQUIRED

    # The cells hold where the root's list of rows starts, that list, and the rows. Opening the root
    # copies the rows onto themselves, and needs as much again for their occurrences.
    first_row = len(items) + len(baskets)
    volume = len(baskets) + int(baskets.item_counts[is_frequent].sum())
    cells = np.empty(first_row + 2 * volume + len(items) + goal.longest_row + 2 * BLOCK, np.int32)
    cells[len(tail)] = len(items)
    count = _copy_rows(*baskets.rows.for_kernel(), numbers, len(query.required), cells, len(items))

    stack = empty_stack(goal, len(items), records)._replace(
        entries=count << 32 | np.arange(len(items)), items=items, cells=cells, root_cells=cells
    )
    stack.entries[len(tail)] = len(tail)
    stack.path[: len(query.required)] = query.required
    frame = stack.frames[0]
    frame["count"], frame["length"] = count, len(query.required)
    frame["size"] = frame["entries_top"] = len(items)
    frame["next"], frame["cells_top"] = len(tail), first_row
    frame["end"] = len(tail) + (count >= goal.min_count)
    return stack


def empty_stack(goal: Goal, items: int, records: int) -> Stack:
    """Allocate the arrays of fixed size, for frames of up to `items` items."""
    return Stack(
        status=np.zeros(1, STATUS),
        frames=np.zeros(goal.longest_row + 3, FRAME),
        path=np.empty(goal.longest_row + 2, np.int32),
        entries=np.empty(0, np.int64),
        items=np.empty(0, np.int32),
        words=aligned_words(0),
        cells=np.empty(0, np.int32),
        root_words=aligned_words(0),
        root_cells=np.empty(0, np.int32),
        found=np.empty(items + 1, np.int64),
        spare=np.empty(items + DIGITS, np.int64),
        counts=np.zeros(items + 1, np.int32),
        renumbered=np.zeros(items + 1, np.int32),
        records=np.empty(records + goal.longest_row + 3, np.int32),
    )


@kernel
def _copy_rows(
    offsets: Int64s, codes: Int32s, numbers: Int32s, required: int, cells: Int32s, first: int
) -> int:
    count, top = 0, first + len(offsets) - 1
    for row in range(len(offsets) - 1):
        start = top
        lacking = required
        for entry in range(offsets[row], offsets[row + 1]):
            number = cells[top] = numbers[codes[entry]]
            top += number > END
            lacking -= number == _REQUIRED
        if lacking:
            top = start
        else:
            cells[top], cells[first + count] = END, start
            top += 1
            count += 1
    return count
