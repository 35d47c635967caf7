"""Krimp: offer the frequent sets to a code table, the most frequent first."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from patmine.core.arrays import Int32s, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.core.pointers import raw
from patmine.core.ragged import Ragged
from patmine.core.run import interruptibly
from patmine.summaries.acceptance import SLICE_NANOSECONDS, accept
from patmine.summaries.cover import Cover
from patmine.summaries.covering import SLOTS, WORK, State


def krimp(cover: Cover, candidates: Ragged, counts: Int64s) -> Iterator[None]:
    """Improve a table, pausing after each pattern that it keeps and each slice of work."""
    keys = pl.DataFrame({"a": -counts, "b": -candidates.lengths, "c": candidates.to_series()})
    order = interruptibly(lambda: keys.select(pl.arg_sort_by(keys.columns)), len(counts))
    sets, tried = candidates.take(int64s(order.to_series())).for_kernel(), 0
    while tried < len(candidates):
        tried = _offer(cover.state, *sets, tried, np.empty_like(cover.state.order))
        cover.make_room()
        yield


@kernel
def _offer(state: State, starts: Int64s, items: Int32s, first: int, queue: Int32s) -> int:
    state = raw(state)
    pause, end = state.scalars[WORK] + SLICE_NANOSECONDS, state.ends[state.scalars[SLOTS]]
    for candidate in range(first, len(starts) - 1):
        size = starts[candidate + 1] - starts[candidate]
        for i in range(size):
            state.pool[end + i] = items[starts[candidate] + i]
        if accept(state, size, queue) or state.scalars[WORK] > pause:
            return candidate + 1
    return len(starts) - 1
