"""Itemsets drawn exactly in proportion to a measure, in two steps (Boley et al. 2011).

The first step draws a row or a pair of rows, and the second a subset. Rows or pairs of one weight
form a *tier*. There are few tiers, so their weights can be integers of any size.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.errors import InputError, OptionError
from patmine.core.options import choice, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.io.baskets import read_baskets
from patmine.itemsets.facts import Sources
from patmine.measures.expression import Fact
from patmine.summaries import draws
from patmine.summaries.result import Summary

Target = Literal["frequency", "area", "squared-frequency", "discrimination"]

# The rule of the second step, and its weight for a row of some size that shares some items.
_TARGETS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "frequency": (draws.SUBSET, lambda size, _: (1 << size) - 1),
    "area": (draws.WITH_PIVOT, lambda size, _: size << size >> 1),
    "squared-frequency": (draws.OF_BOTH, lambda _, shared: (1 << shared) - 1),
    "discrimination": (draws.NOT_OF_SECOND, lambda size, shared: (1 << size) - (1 << shared)),
}
_DRAWS_AT_ONCE = 1 << 14
_PAIRS_AT_ONCE = 1 << 25
_BYTES_A_DRAW = 80
_BITS = 62


class Sample(Summary):
    """Independent draws, in their order. An itemset may come more than once."""

    name = "sample"
    noun = "sampled itemset"


class ItemsetSampler:
    """Draws itemsets again and again, after one pass over the data. See `sample_itemsets`.

    Attributes
    ----------
    total_weight
        The sum of the target over all itemsets but the empty one.
    """

    def __init__(
        self,
        data: Any,
        *,
        by: Target = "frequency",
        positive: Any = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self._rule, weight = _TARGETS[choice("target", by, _TARGETS)]
        if (positive is None) == (by == "discrimination"):
            raise OptionError('`by="discrimination"` and `positive=`, its class, go together.')
        self._query: dict[str, Any] = {"by": by, "seed": whole_number("seed", seed, 0)}
        self._baskets, self._threads = read_baskets(data), threads
        self._random = np.random.default_rng(self._query["seed"])
        self._firsts = self._seconds = np.arange(len(self._baskets))
        if positive is not None:
            self._query["positive"] = str(positive)
            is_member = members_of(self._baskets, positive)
            self._firsts, self._seconds = np.flatnonzero(is_member), np.flatnonzero(~is_member)
        self._rows = self._baskets.rows.take(self._firsts)
        sizes, shared, counts = self._cells()
        # A cell is a row with an overlap. It holds so many pairs, which are numbered tier by tier.
        base = self._baskets.longest + 1
        kept = np.flatnonzero(counts)
        tiers, tier_of = np.unique(sizes[kept] * base + shared[kept], return_inverse=True)
        self._by_tier = kept[np.argsort(tier_of, kind="stable")]
        self._before = np.append(0, counts[self._by_tier].cumsum())
        self._tier_starts = self._before[np.append(0, np.bincount(tier_of).cumsum())]
        members = zip(tiers.tolist(), np.diff(self._tier_starts).tolist(), strict=True)
        self._totals = [*accumulate(n * weight(*divmod(tier, base)) for tier, n in members)]
        self.total_weight = self._totals[-1] if self._totals else 0
        if not self.total_weight:
            raise InputError(f"No itemset has any {by} in these data, so none can be drawn.")

    def draw(self, count: int = 1000, *, max_memory: int | str | None = None) -> Sample:
        """Draw more itemsets, and count each in the data."""
        count, baskets = whole_number("count", count, 1), self._baskets
        run = Run(self._threads, max_memory=max_memory, advice="Draw fewer at a time.")
        run.hold(_BYTES_A_DRAW * count)
        tiers = exact_choices(self._totals, count, self._random)
        pairs = self._random.integers(self._tier_starts[tiers], self._tier_starts[tiers + 1])
        places = np.searchsorted(self._before, pairs, "right") - 1
        firsts, seconds = self._rows_of(self._by_tier[places], pairs - self._before[places], run)
        sizes, data = baskets.rows.lengths[firsts], baskets.rows.for_kernel()
        run.hold(8 * int(sizes.sum()))
        if self._rule == draws.WITH_PIVOT:
            seconds = self._random.integers(sizes)
        # Counting a piece may read all the data, which must not be most of the work.
        step = max(_DRAWS_AT_ONCE, len(baskets.rows.values) // 32)

        def subsets(piece: tuple[int, int]) -> tuple[Ragged, Int64s]:
            some, seed = slice(piece[0], piece[0] + step), piece[1]
            rows = firsts[some], seconds[some]
            ends, marks = np.zeros(len(rows[0]) + 1, np.int64), np.ones(2 * baskets.longest, "i1")
            out = np.empty(sizes[some].sum() + 1, np.int32)
            draws.draw_subsets(data, *rows, self._rule, seed, marks, ends, out)
            sets = Ragged(ends, out[: ends[-1]])
            counts = cover_counts(baskets, sets, Run(threads=1, progress=False))
            return sets.with_values(sets.values.astype(baskets.vocabulary.code_type)), counts

        starts = range(0, count, step)
        seeds = self._random.integers(2**63, size=len(starts)).tolist()
        sets, counts = zip(*run.map(subsets, zip(starts, seeds, strict=True)), strict=True)
        whole = Ragged.concatenate(sets)
        return Sample.of(whole, baskets, self._query, run, counts=np.concatenate(counts))

    def _cells(self) -> tuple[Int64s, Int64s, Int64s]:
        """Return each cell's size of row, its overlap, and its number of pairs or rows."""
        rows, sizes = self._rows, self._rows.lengths
        if self._rule < draws.OF_BOTH or not len(self._seconds):
            return sizes, sizes, np.ones(len(rows), np.int64)
        self._partners = partners = draws.Partners.of(self._baskets.take(self._seconds))

        def overlaps(piece: slice) -> Int64s:
            some = rows.take(piece)
            out = np.zeros(len(some) + len(some.values), np.int64)
            draws.count_overlaps(*some.for_kernel(), partners, *partners.scratch(), out)
            return out

        pieces = rows.pieces(8 * _PAIRS_AT_ONCE // len(self._seconds) + 1)
        counts = np.concatenate(Run(self._threads).map(overlaps, pieces))
        self._row_cells = cells = Ragged.from_lengths(sizes + 1, counts)
        self._cell_starts = np.append(0, counts.cumsum())
        return sizes[cells.owners], np.arange(len(counts)) - cells.offsets[cells.owners], counts

    def _rows_of(self, cells: Int64s, within: Int64s, run: Run) -> tuple[Int64s, Int64s]:
        """Return the two rows of the pairs at some places within their cells."""
        if self._rule < draws.OF_BOTH:
            return cells, cells
        offsets, partners, starts = self._row_cells.offsets, self._partners, self._cell_starts
        rows = np.searchsorted(offsets, cells, "right") - 1
        order = np.argsort(rows)
        rising, places = rows[order], (starts[cells] - starts[offsets[rows]] + within)[order]
        data, cursors = self._rows.for_kernel(), self._baskets.longest + 1

        def find(piece: slice) -> None:
            room = np.empty(cursors, np.int64)
            draws.find_partners(
                *data, partners, *partners.scratch(), starts, rising[piece], places[piece], room
            )

        news = np.flatnonzero(np.diff(rising, prepend=-1))
        cuts = news[:: _PAIRS_AT_ONCE // len(self._seconds) + 1].tolist()
        run.map(find, [slice(*ends) for ends in pairwise([*cuts, len(rows)])])
        seconds = np.empty_like(places)
        seconds[order] = self._seconds[places]
        return self._firsts[rows], seconds


def members_of(baskets: Baskets, name: Any) -> Array:
    """Mark the baskets of a class."""
    fact = Fact("count", str(name))
    return Sources(baskets.vocabulary, baskets, None).amounts(fact).units.astype(bool)


def exact_choices(totals: list[int], count: int, random: np.random.Generator) -> Int64s:
    """Draw positions in proportion to weights of any size, given their running totals.

    A draw is a real number below 1. Its first bits settle the position, unless a boundary has them.
    """
    bounds = int64s([(total << _BITS) // totals[-1] for total in totals])
    words = random.integers(1 << _BITS, size=count)
    chosen = np.searchsorted(bounds, words)
    for draw in np.flatnonzero(bounds[chosen] == words):
        word, bits = int(words[draw]), _BITS
        while (low := bisect_right(totals, word * totals[-1] >> bits)) != bisect_right(
            totals, ((word + 1) * totals[-1] - 1) >> bits
        ):
            word, bits = word << _BITS | int(random.integers(1 << _BITS)), bits + _BITS
        chosen[draw] = low
    return chosen


def sample_itemsets(
    data: Any,
    count: int = 1000,
    *,
    by: Target = "frequency",
    positive: Any = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
) -> Sample:
    """Draw non-empty itemsets independently, each exactly in proportion to a measure.

    Parameters
    ----------
    data
        Baskets, a table, or anything that `read_baskets` understands with no options.
    count
        The number of draws.
    by
        The count, the area, the squared count, or for "discrimination" the count in a class times
        the other rows that lack the set.
    positive
        That class. Read the baskets with `target=`.
    seed
        Chooses the draws.
    max_memory, threads
        As for `mine_itemsets`.

    Examples
    --------
    >>> drawn = sample_itemsets([["jam"], ["jam"], ["tea"]], 3000)
    >>> round(len(drawn.filter('contains("jam")')) / 1000)
    2
    """
    sampler = ItemsetSampler(data, by=by, positive=positive, seed=seed, threads=threads)
    return sampler.draw(count, max_memory=max_memory)
