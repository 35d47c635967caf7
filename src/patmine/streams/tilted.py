"""Tilted windows, whose lengths are Fibonacci numbers (after Akhriza, Ma and Li 2015)."""

import math
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any

from patmine.core.options import whole_number
from patmine.data.baskets import Baskets
from patmine.streams.baskets import BlockMiner
from patmine.streams.result import EstimatedItemsets
from patmine.streams.state import State
from patmine.streams.tally import Tally, checked_bounds, exact

_FEWEST_ROWS = 10_000
_FIRST_FLOOR = 10  # baskets; with fewer, chance alone would make an entry of a basket's subsets


class TiltedWindows(BlockMiner):
    """The frequent itemsets of any recent stretch: finely for the latest, coarsely for the old.

    Older batches are merged into windows of 1, 1, 2, 3, 5 and more. A result has the guarantees of
    `LossyCounting`, over the whole windows that it covers.

    Parameters
    ----------
    min_support
        The least share of the rows that hold a pattern, above 0 and up to 1.
    error
        The share of the rows that a count may be too low by. By default a tenth of `min_support=`.
    batch_size
        The rows in a batch: the shortest tilted window, or what fuzzy rules are tested on.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern.
    """

    name = "tilted"

    def __init__(
        self,
        *,
        min_support: float | None = None,
        error: float | None = None,
        batch_size: int | None = None,
        min_size: int = 1,
        max_size: int | None = None,
    ) -> None:
        bounds = checked_bounds(min_support, error, min_size, max_size)
        self._error = exact(bounds["error"])
        if batch_size is None:
            batch_size = max(_FEWEST_ROWS, math.ceil(2 * _FIRST_FLOOR / self._error))
        self._block_rows = whole_number("batch_size", batch_size, 1)
        super().__init__(**bounds, batch_size=self._block_rows)
        self._tallies: list[Tally] = []

    @property
    def windows(self) -> list[int]:
        """The batches in each window, the latest first."""
        return [tally.n_rows // self._block_rows for tally in self._tallies]

    @property
    def status(self) -> dict[str, Any]:
        """The miner's own figures, with its windows."""
        return super().status | {"windows": self.windows}

    def result(self, last: int | None = None) -> EstimatedItemsets:
        """Return the frequent sets of the fewest windows that hold the `last` batches, or of all.

        The baskets that have yet to fill a batch are counted too.
        """
        wanted = math.inf if last is None else whole_number("last", last, 0)
        n_windows = sum(newer < wanted for newer in accumulate(self.windows, initial=0))
        whole = reduce(add, self._tallies[:n_windows], Tally.empty())
        return whole.answer(self._window.baskets(), self.settings)

    def _close(self, block: Baskets) -> None:
        latest = Tally.of(block, self._floor(1), self.settings.get("max_size"))
        older, tallies = iter(self._tallies), [latest.pruned(latest.floor)]
        for batches in fibonacci_parts(sum(self.windows)):
            tally = next(older)
            if tally.n_rows < batches * self._block_rows:
                tally = (tally + next(older)).pruned(self._floor(batches))
            tallies.append(tally)
        self._tallies = tallies

    def _floor(self, batches: int) -> int:
        """Spend half of the error on a batch, and some of the rest on each merge, to forget by."""
        merges = batches.bit_length() - 1
        return self._error * batches * self._block_rows * (merges + 1) // (merges + 2)

    def _state(self) -> State:
        tables = self._window.stored()
        for place, tally in enumerate(self._tallies):
            tables |= tally.stored(f"window-{place}")
        return State({"windows": len(self._tallies)}, tables)

    def _restore(self, state: State) -> None:
        super()._restore(state)
        places = range(state.values["windows"])
        self._tallies = [Tally.restored(state.tables, f"window-{place}") for place in places]


def fibonacci_parts(total: int) -> list[int]:
    """Write a number as the sum of as many different Fibonacci numbers as it can be.

    With a 1 before them, the parts of one number join in pairs into those of the next.

    Examples
    --------
    >>> fibonacci_parts(11), fibonacci_parts(12)
    ([1, 2, 3, 5], [1, 3, 8])
    """
    parts: list[int] = []
    following = (1, 2)
    while sum(parts) < total:
        parts.append(following[0])
        following = (following[1], sum(following))
    for part in parts[::-1]:
        if sum(parts) - part >= total:
            parts.remove(part)
    return parts
