"""The start of a search: a frame whose only child is the root, over the baskets that matter."""

import numpy as np

from patmine.core.arrays import Int32s, Int64s, aligned_words
from patmine.core.bitsets import width_for
from patmine.core.kernel import kernel
from patmine.core.pointers import BLOCK, at
from patmine.core.sorting import DIGITS
from patmine.data.baskets import Baskets
from patmine.itemsets.engine import ledger
from patmine.itemsets.engine.guidance import UTILITY, Pilot
from patmine.itemsets.engine.sparse import bitsets_are_cheaper
from patmine.itemsets.engine.stack import (
    DROPPED,
    END,
    FRAME,
    NO_ITEM,
    REQUIRED,
    STATUS,
    Goal,
    Stack,
)
from patmine.itemsets.query import ItemsetQuery


def first_stack(
    baskets: Baskets, query: ItemsetQuery, goal: Goal, pilot: Pilot | None, records: int
) -> Stack:
    """Return a stack that is about to open the root: the required items, or the empty set."""
    is_frequent = baskets.item_counts >= goal.min_count
    keys = None
    if pilot:
        is_frequent, keys = pilot.first_items(baskets, is_frequent, keeps_all=goal.maximal)
    is_frequent[query.required] = False
    tail = np.flatnonzero(is_frequent & query.allowed)
    tail = tail if keys is None else tail[np.argsort(keys[tail], kind="stable")]
    excluded = np.flatnonzero(is_frequent & ~query.allowed & goal.closed)
    items = np.concatenate([tail, [NO_ITEM], excluded]).astype(np.int32)
    stack = empty_stack(goal, len(items), records)._replace(
        entries=np.arange(len(items)), items=items
    )
    stack.path[: len(query.required)] = query.required
    frame = stack.frames[0]
    frame["length"], frame["next"], frame["least"] = len(query.required), len(tail), goal.min_count
    frame["size"] = frame["tail"] = frame["entries_top"] = len(items)

    numbers = np.full(len(is_frequent), DROPPED, np.int32)
    numbers[tail] = 1 + np.arange(len(tail))
    numbers[excluded] = 2 + len(tail) + np.arange(len(excluded))
    numbers[query.required] = REQUIRED
    n_rows = len(baskets)
    volume = n_rows + int(baskets.item_counts[numbers > END].sum())
    shape = (len(tail), len(items), max(n_rows, 1), volume, width_for(n_rows))
    if pilot and pilot.guidance.sums:
        stack = _with_ledger(stack, baskets, numbers, volume, pilot)
    elif n_rows and not len(query.required) and bitsets_are_cheaper(goal, *shape):
        stack = _with_bitsets(stack, baskets)
    else:
        stack = _with_lists(stack, baskets, numbers, volume, goal)
    frame["end"] = len(tail) + (frame["count"] >= goal.min_count)
    return stack


def empty_stack(goal: Goal, items: int, records: int) -> Stack:
    """Allocate the arrays of fixed size, for frames of up to `items` items."""
    return Stack(
        status=np.zeros(1, STATUS),
        frames=np.zeros(goal.longest_row + 3, FRAME),
        path=np.empty(goal.longest_row + 2, np.int32),
        entries=np.empty(0, np.int64),
        items=np.empty(0, np.int32),
        words=np.empty(0, np.int64),
        cells=np.empty(0, np.int32),
        root_words=np.empty(0, np.int64),
        root_cells=np.empty(0, np.int32),
        found=np.empty(items + 1, np.int64),
        spare=np.empty(items + DIGITS, np.int64),
        counts=np.zeros(items + 1, np.int32),
        renumbered=np.zeros(items + 1, np.int32),
        records=np.empty(records + goal.longest_row + 3, np.int32),
    )


def _with_lists(stack: Stack, baskets: Baskets, numbers: Int32s, volume: int, goal: Goal) -> Stack:
    # The cells hold where the root's list of rows starts, that list, and the rows. Opening the root
    # copies the rows onto themselves, and needs as much again for their occurrences.
    frame, size = stack.frames[0], len(stack.items)
    frame["cells_top"] = first_row = size + len(baskets)
    cells = np.empty(first_row + 2 * volume + size + goal.longest_row + 2 * BLOCK, np.int32)
    cells[frame["next"]] = size
    frame["count"] = _copy_rows(*baskets.rows.for_kernel(), numbers, frame["length"], cells, size)
    return stack._replace(cells=cells, root_cells=cells)


def _with_bitsets(stack: Stack, baskets: Baskets) -> Stack:
    # The words hold the shifts and the covers, and then have room for the root's.
    frame, size, width = stack.frames[0], len(stack.items), width_for(len(baskets))
    frame["count"], frame["width"], frame["covers"] = len(baskets), width, width
    frame["words_top"] = (size + 1) * width
    words = aligned_words(2 * (size + 1) * width + 8, np.zeros)
    block = np.zeros(len(baskets.vocabulary) + 1, np.int64)
    _fill_covers(*baskets.rows.for_kernel(), stack.items, block, words[width:], width)
    return stack._replace(words=words, root_words=words)


def _with_ledger(
    stack: Stack, baskets: Baskets, numbers: Int32s, volume: int, pilot: Pilot
) -> Stack:
    frame, sums = stack.frames[0], dict(pilot.guidance.sums)
    utilities = (
        sums.pop(UTILITY).units if UTILITY in sums else np.zeros(len(baskets.rows.values), np.int64)
    )
    row_sums = np.array([amounts.units for amounts in sums.values()], np.int64).ravel()
    line_size, root = ledger.LINE_SUMS + 1 + len(sums), int(frame["next"])
    first = (root + 1) * line_size
    words = np.empty(
        first + (ledger.ROW_SUMS + 2 + len(sums)) * len(baskets) + 2 * volume, np.int64
    )
    line = words[root * line_size : first]
    line[:] = 0
    line[ledger.FIRST] = line[ledger.END] = first
    line[ledger.BOUND] = np.maximum(utilities, 0).sum()
    scratch = np.empty(2 * (baskets.longest + 2 + DIGITS), np.int64)
    frame["count"] = ledger.copy_rows(
        *baskets.rows.for_kernel(),
        utilities,
        row_sums,
        numbers,
        frame["length"],
        root,
        line,
        words,
        scratch,
    )
    return stack._replace(root_words=words)


@kernel
def _copy_rows(
    offsets: Int64s, codes: Int32s, numbers: Int32s, required: int, cells: Int32s, first: int
) -> int:
    count, top = 0, first + len(offsets) - 1
    codes, numbers, cells = at(codes, 0), at(numbers, 0), at(cells, 0)
    for row in range(len(offsets) - 1):
        start = top
        lacking = required
        for entry in range(offsets[row], offsets[row + 1]):
            number = cells[top] = numbers[codes[entry]]
            top += number > END
            lacking -= number == REQUIRED
        if lacking:
            top = start
        else:
            cells[top], cells[first + count] = END, start
            top += 1
            count += 1
    return count


@kernel
def _fill_covers(
    offsets: Int64s, codes: Int32s, items: Int32s, block: Int64s, covers: Int64s, width: int
) -> None:
    """Gather 64 rows at a time in `block`, by code from 1. Every row holds the root, `NO_ITEM`."""
    n_rows, codes, by_code = len(offsets) - 1, at(codes, 0), at(block, 1)
    for first in range(0, n_rows, 64):
        for row in range(first, min(first + 64, n_rows)):
            bit = 1 << (row - first)
            block[0] |= bit
            for entry in range(offsets[row], offsets[row + 1]):
                by_code[codes[entry]] |= bit
        for slot in range(len(items)):
            covers[slot * width + (first >> 6)] = block[items[slot] + 1]
            block[items[slot] + 1] = 0
