"""Lossy Counting (Manku and Motwani 2002), for itemsets and for items."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from patmine.core.errors import InputError, quoted
from patmine.core.options import whole_number
from patmine.data.baskets import Baskets
from patmine.streams.baskets import BlockMiner
from patmine.streams.records import Event
from patmine.streams.result import EstimatedItemsets
from patmine.streams.state import State
from patmine.streams.tally import Tally, checked_bounds, exact

_BLOCK_ROWS = 100_000
_FEWEST_BUCKETS = 10  # with fewer, chance alone would make an entry of a long basket's subsets


class LossyCounting(BlockMiner):
    """The frequent itemsets of all the baskets so far, in little memory.

    Every set that reaches `min_support` is found, and none that is more than `error` below it.

    Parameters
    ----------
    min_support
        The least share of the rows that hold a pattern, above 0 and up to 1.
    error
        The share of the rows that a count may be too low by. By default a tenth of `min_support=`.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern.
    buckets
        How many buckets of 1/error rows wait to be counted together. By default 10, or as many as
        make 100,000 rows.
    """

    name = "lossy"
    _fewest_buckets = _FEWEST_BUCKETS

    def __init__(
        self,
        *,
        min_support: float | None = None,
        error: float | None = None,
        min_size: int = 1,
        max_size: int | None = None,
        buckets: int | None = None,
    ) -> None:
        bounds = checked_bounds(min_support, error, min_size, max_size)
        width = math.ceil(1 / exact(bounds["error"]))
        buckets = max(self._fewest_buckets, _BLOCK_ROWS // width) if buckets is None else buckets
        super().__init__(**bounds, buckets=whole_number("buckets", buckets, 1))
        self._buckets, self._max_size = int(buckets), bounds["max_size"]
        self._block_rows, self._tally = width * self._buckets, Tally.empty()

    def result(self) -> EstimatedItemsets:
        """Return the sets whose `count` reaches `min_support` less `error`."""
        query = {name: value for name, value in self.settings.items() if name != "buckets"}
        query |= {"max_size": self._max_size} if self._max_size else {}
        return self._tally.answer(self._window.baskets(), query)

    def entries(self) -> EstimatedItemsets:
        """Return the whole table, as it was after the last full block."""
        everything = np.arange(len(self._tally.sets))
        return self._tally.listed(everything, self.settings, self._tally.floor + 1)

    def _close(self, block: Baskets) -> None:
        tally = self._tally.with_rows(block, self._buckets, self._max_size)
        self._tally = tally.pruned(tally.floor)

    def _state(self) -> State:
        return State({}, self._window.stored() | self._tally.stored("entries"))

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._tally = Tally.restored(state.tables, "entries")


class LossyItems(LossyCounting):
    """The frequent values of a stream of single items, by Lossy Counting.

    Examples
    --------
    >>> miner = LossyItems(min_support=0.5, error=0.25, buckets=1)
    >>> miner.update(list("aabcabdbeb"))
    >>> [(*row["pattern"], row["count"], row["count_high"]) for row in miner.result()]
    [('a', 3, 3), ('b', 3, 4)]
    """

    name = "items"
    _fewest_buckets = 1

    def __init__(
        self,
        *,
        min_support: float | None = None,
        error: float | None = None,
        buckets: int | None = None,
    ) -> None:
        super().__init__(min_support=min_support, error=error, buckets=buckets)
        del self.settings["min_size"]
        self._max_size = 1

    def update(self, batch: Any) -> None:
        """Take the next items, from any iterable, or baskets of which each item is counted."""
        if isinstance(batch, str | bytes) or not isinstance(batch, Iterable | Baskets):
            raise InputError(f"A batch is a list of items, not {quoted(batch)}.")
        if not (isinstance(batch, Baskets) or hasattr(batch, "columns")):
            batch = [*zip(batch)]
        super().update(batch)

    def _checked(self, record: Any) -> Event:
        is_one = isinstance(record, str) or not isinstance(record, Iterable)
        return super()._checked([record] if is_one else record)
