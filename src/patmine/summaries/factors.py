"""Boolean matrix factorisation: Asso, which may cover zeros, and factors from below."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.catalogue import algorithm_for
from patmine.core.errors import OptionError
from patmine.core.kernel import kernel
from patmine.core.options import choice, fraction, not_negative, takes_keywords_of
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import UNKNOWN
from patmine.io.baskets import read_baskets
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.mine import Job, checked_top
from patmine.summaries.result import Assessment, Summary, canonical_first, ones_of, ragged_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROWS_AT_ONCE = 1 << 13
_PAIRS_AT_ONCE = 1 << 21
_BYTES_A_PAIR = 40
_CONFIDENCES = 0.7, 0.5, 0.9, 0.6, 0.8  # in the order to try, if time is short


class Factors(Summary):
    """Itemsets whose unions come close to the rows. `figures` has the `error`, in cells."""

    name = "factors"
    fact_names = ITEMSET_FACTS | {"usage", "new_cells", "wrong_cells"}
    ranking = ("new_cells",)
    noun = "factor"

    def matrices(self, data: Any = None) -> tuple[csr_array, csr_array]:
        """Return the Boolean matrices of rows by factors, and of factors by `items`."""
        users = [rows for rows, _, _ in self._replayed(self._data_or_own(data))]
        left = ones_of(ragged_of(users), len(self._data_or_own(data)), bool).T.tocsr()
        return left, ones_of(self.parts["pattern"], len(self.vocabulary), bool)

    @property
    def items(self) -> list[Any]:
        """The item of each column of the second matrix."""
        return self.vocabulary.names.to_list()

    def _replayed(self, data: Baskets) -> Iterator[tuple[Array, int, int]]:
        """Yield each factor's rows, and the ones and the zeros that it newly covers."""
        codes = self._codes_in(data, "pattern")
        # An item that these data lack is a column of zeros.
        strange = len(data.vocabulary) + self.parts["pattern"].values.astype(np.int64)
        codes = codes.with_values(np.where(codes.values == UNKNOWN, strange, codes.values))
        cells = _Cells(data.rows, len(data.vocabulary) + len(self.vocabulary))
        for factor in range(len(self)):
            items = codes.row(factor)
            rows = cells.users(items, self.query.get("penalty"))
            yield rows, *cells.cover(rows, items)

    def _assess(self, data: Baskets) -> Assessment:
        steps = [(len(rows), *cells) for rows, *cells in self._replayed(data)]
        usage, new, wrong = np.array(steps, np.int64).reshape(-1, 3).T.copy()
        missed = len(data.rows.values) - int(new.sum())
        remark = (
            f"Their product misses {missed:,} of the {len(data.rows.values):,} ones, and covers "
            f"{wrong.sum():,} of the zeros."
        )
        facts = {"usage": usage, "new_cells": new, "wrong_cells": wrong}
        return Assessment(facts, {"error": missed + int(wrong.sum())}, [remark])


class _Cells:
    """The `ones` of the data, those of them still `open`, and the cells that are `covered`."""

    def __init__(self, rows: Ragged, width: int) -> None:
        self.ones = self.open = ones_of(rows, width)
        self.covered = self.ones * 0

    def users(self, items: Array, penalty: float | None) -> Array:
        """Return the rows that gain by a factor or, with no penalty, those that hold it."""
        factor = np.bincount(items, minlength=self.ones.shape[1])
        if penalty is None:
            return np.flatnonzero(self.ones @ factor == len(items))
        new = self.open @ factor
        wrong = len(items) - new - self.covered @ factor
        return np.flatnonzero(new - penalty * wrong > TOLERANCE)

    def cover(self, rows: Array, items: Array) -> tuple[int, int]:
        """Cover a rectangle, and count the ones and the zeros that are new in it."""
        height, width = self.ones.shape
        lengths = np.bincount(rows, minlength=height) * len(items)
        block = ones_of(Ragged.from_lengths(lengths, np.tile(np.sort(items), len(rows))), width)
        new, before = self.open.multiply(block), self.covered.count_nonzero()
        self.open, self.covered = self.open - new, self.covered.maximum(block)
        return int(new.sum()), int(self.covered.count_nonzero() - before - new.sum())


def _implied(ones: Any, confidence: float, run: Run) -> Any:
    """Return for each item those that follow from it with some confidence, or none once too late.

    The counts of all pairs of items would be far larger, so they are made a block at a time.
    """
    from scipy.sparse import vstack

    holders, kept = ones.T.tocsr(), []
    counts, pairs = np.diff(holders.indptr), holders @ np.diff(ones.indptr) + 1

    def block(items: slice) -> Any:
        if not run.may_go_on():
            return holders[items, :0] @ ones[:0]
        implied = holders[items] @ ones
        confidences = implied.data / np.repeat(counts[items], np.diff(implied.indptr))
        implied.data = (confidences >= confidence).astype(np.int64)
        implied.eliminate_zeros()
        kept.append(implied.nnz)
        run.check_room(_BYTES_A_PAIR * sum(kept))
        return implied.sorted_indices()

    pieces = Ragged.from_lengths(pairs, np.empty(pairs.sum(), "V0")).pieces(_PAIRS_AT_ONCE)
    return vstack(run.map(block, pieces), format="csr")


def _best(sets: Any, scores: Array) -> Array:
    rows = Ragged(sets.indptr.astype(np.int64), sets.indices)
    return canonical_first(rows, scores).values


def asso(baskets: Baskets, query: dict[str, Any], run: Run) -> Iterator[Array]:
    """Yield factors, each the items that one item implies."""
    cells, penalty = _Cells(baskets.rows, len(baskets.vocabulary)), query["penalty"]
    candidates = _implied(cells.ones, query["min_confidence"], run)
    sets = Ragged(int64s(candidates.indptr), candidates.indices)
    clues = _clues(sets, baskets.item_counts, penalty)

    def gains(rows: Array) -> Array:
        # Each cell of a factor costs the penalty, and the ones and the covered cells pay it back.
        values = cells.open[rows] * (1 + penalty) + cells.covered[rows] * penalty
        own = int64s(values.indptr), int32s(values.indices), values.data
        spread, totals = np.zeros((2, len(sets)))
        met = np.full(len(sets), -1)
        _add_gains(own, sets.for_kernel(), clues.for_kernel(), penalty, spread, met, totals)
        return totals

    def total_gains(rows: Array) -> Array:
        total: Array = np.sum(
            run.map(gains, np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)), 0
        )
        return total

    totals = total_gains(np.arange(len(baskets)))
    while (scores := totals.round(6)).max(initial=0) > 0:
        yield (items := _best(candidates, scores))
        rows = cells.users(items, penalty)
        totals = totals - total_gains(rows)
        cells.cover(rows, items)
        totals = totals + total_gains(rows)


def _clues(sets: Ragged, item_counts: Array, penalty: float) -> Ragged:
    """List for each item the sets that it is a rare item of. No row gains by the others alone."""
    order = np.lexsort([-item_counts[sets.values], sets.owners])
    places = np.arange(len(order)) - sets.offsets[sets.owners]
    is_clue = (places + 1) * (1 + penalty) > penalty * sets.lengths[sets.owners]
    return Ragged.from_pairs(sets.values[order][is_clue], sets.owners[is_clue], len(item_counts))


@kernel
def _add_gains(
    rows: tuple[Int64s, Int32s, Array],
    sets: tuple[Int64s, Int32s],
    clues: tuple[Int64s, Int32s],
    penalty: float,
    spread: Array,
    met: Int64s,
    totals: Array,
) -> None:
    (starts, items, values), (set_starts, set_items), (clue_starts, clued) = rows, sets, clues
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            spread[items[entry]] = values[entry]
        for item in items[starts[row] : starts[row + 1]]:
            for candidate in clued[clue_starts[item] : clue_starts[item + 1]]:
                if met[candidate] != row:
                    met[candidate], gain = row, 0.0
                    for member in set_items[set_starts[candidate] : set_starts[candidate + 1]]:
                        gain += spread[member] - penalty
                    totals[candidate] += gain * (gain > TOLERANCE)
        for item in items[starts[row] : starts[row + 1]]:
            spread[item] = 0.0


def from_below(baskets: Baskets, query: dict[str, Any], run: Run) -> Iterator[Array]:
    """Yield closed sets, each grown by the item that adds most open cells, while one does."""
    cells = _Cells(baskets.rows, len(baskets.vocabulary))
    closures = _implied(cells.ones, 1, run)
    while cells.open.count_nonzero() and not run.stopped_by:
        ones, still_open, steps = cells.ones, cells.open, closures
        items, most = np.empty(0, np.int32), 0
        gains = _open_in_closures(baskets, cells, closures)
        while gains.max() > most:
            items, most = _best(steps, gains), gains.max()
            rows = np.flatnonzero(ones[:, items].sum(axis=1) == len(items))
            ones, still_open = ones[rows], still_open[rows]
            steps = _implied(ones, 1, run)
            gains = steps.multiply(ones.T @ still_open).sum(axis=1)
        yield items
        cells.cover(cells.users(items, None), items)


def _open_in_closures(baskets: Baskets, cells: _Cells, closures: Any) -> Array:
    """Count the open cells in each item's closure. Most items are their own, which is quick."""
    gains: Array = cells.open.sum(axis=0)
    wider = np.flatnonzero(np.diff(closures.indptr) > 1)
    holders = ones_of(baskets.occurrences.take(wider), len(baskets))
    gains[wider] = closures[wider].multiply(holders @ cells.open).sum(axis=1)
    return gains


def plan_factors(
    data: Any,
    *,
    method: Literal["asso", "from-below"] = "asso",
    top: int | Literal["auto"] | None = "auto",
    min_confidence: float | None = None,
    penalty: float | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Job:
    """Check a query for factors.

    Parameters
    ----------
    data
        Baskets, a table, or anything that `read_baskets` understands with no options.
    method
        "asso" may cover zeros, and so bears noise. "from-below" covers none, and ends exact.
    top
        The most factors, by default 20. With None, go on while one helps.
    min_confidence
        For Asso: how surely an item must imply the others of its factor. By default the one of
        0.5, 0.6, 0.7, 0.8 and 0.9 that leaves the least error.
    penalty
        For Asso: the cost of covering a zero, where covering a one brings 1. By default 1.
    """
    query: dict[str, Any] = {"method": method, "top": checked_top(top)}
    if choice("method", method, ("asso", "from-below")) == "asso":
        if min_confidence is not None:
            query["min_confidence"] = fraction("min_confidence", min_confidence, allow_zero=False)
        query["penalty"] = not_negative("penalty", 1 if penalty is None else penalty)
    elif min_confidence is not None or penalty is not None:
        raise OptionError('`min_confidence=` and `penalty=` are for `method="asso"`.')
    run = Run(threads, time_limit, max_memory, False, "Leave out the rarest items.")
    return Job(algorithm_for("summaries", method), read_baskets(data), query, run)


@takes_keywords_of(plan_factors)
def factorize(job: Job) -> Factors:
    """Find a few itemsets such that each row is nearly a union of some of them.

    Examples
    --------
    >>> factors = factorize([["a", "b"], ["b", "c"], ["a", "b", "c"]], method="from-below")
    >>> [row["pattern"] for row in factors], factors.figures
    ([['a', 'b'], ['b', 'c']], {'error': 0})
    """
    if job.query["method"] != "asso" or "min_confidence" in job.query:
        return _factors(job, job.query)
    tried = [_factors(job, job.query | {"min_confidence": each}) for each in _CONFIDENCES]
    best = min(tried, key=lambda factors: factors.figures["error"])
    return replace(best, origin=replace(best.origin, stopped_by=job.run.stopped_by))


def _factors(job: Job, query: dict[str, Any]) -> Factors:
    factors: list[Array] = []
    found = job.method(job.data, query, job.run)
    while len(job.data.rows.values) and len(factors) != query["top"] and job.run.may_go_on():
        if (items := next(found, None)) is None:
            break
        factors.append(items)
    why_empty = "needs a factor that covers more ones than it pays for zeros"
    return Factors.of(ragged_of(factors), job.data, query, job.run, why_empty)
