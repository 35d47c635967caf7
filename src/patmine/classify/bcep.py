"""Bayes' rule, over a few strong patterns that together cover a row's items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import softmax

from patmine.classify.base import Reasons
from patmine.classify.matching import blocks_of, rows_of
from patmine.classify.mined import MinedClassifier, in_bins
from patmine.contrast.groups import Groups
from patmine.contrast.query import LEARNERS
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.errors import OptionError
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.covers import covers
from patmine.data.table import Table

_ROWS_AT_ONCE = 4096


class _Factors(NamedTuple):
    """The patterns that were taken for some rows, with the logarithm of their factor by class."""

    rows: Array
    sets: Ragged
    logarithms: Array


@dataclass(eq=False, repr=False, kw_only=True)
class BCEP(MinedClassifier):
    """Bayesian classification by emerging patterns (Fan and Ramamohanarao 2003).

    It keeps the training rows' items, to count the overlaps of patterns. `MinedClassifier`
    describes the parameters, but the miner is given each row as its bins, so it must be exact.
    """

    min_growth: float | None = 5.0

    def _prepared(self, groups: Groups) -> Groups:
        if self.miner in LEARNERS:
            raise OptionError(
                f"BCEP needs patterns of bins, which `miner={self.miner}` does not find."
            )
        return in_bins(super()._prepared(groups))

    def _weigh(self, found: Contrasts, groups: Groups) -> Contrasts:
        found, n_items = found.sort("strength"), len(found.vocabulary)
        sets, strengths = found.parts["pattern"], found.column("strength")
        singles = Ragged(np.arange(n_items + 1), np.arange(n_items, dtype=sets.values.dtype))
        is_weaker = (np.diff(strengths, prepend=-1) != 0) | (np.diff(sets.lengths, prepend=0) != 0)
        self._sets = Ragged.concatenate([sets, singles])
        self._ranks = int64s(np.append(is_weaker, np.ones(n_items, bool)).cumsum())
        self._rows = rows_of(groups, found)
        return found

    def _scores(self, table: Table) -> Array:
        sums = np.tile(np.log(self.class_prior_), (len(table), 1))
        for factors in self._factors(table):
            np.add.at(sums, factors.rows, factors.logarithms)
        scores: Array = softmax(sums, axis=1)
        return scores

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        reasons: Reasons = [[] for _ in classes]
        for rows, sets, logarithms in self._factors(table):
            is_own = np.arange(len(self.classes_)) == classes[rows, None]
            leads = logarithms[is_own] - np.where(is_own, -np.inf, logarithms).max(axis=1)
            order = np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]
            texts = self._vocabulary.spell(sets.take(order))
            for row, text, lead in zip(rows[order], texts, leads[order].tolist(), strict=True):
                reasons[row].append((text, lead))
        return [row[:top] for row in reasons]

    def _factors(self, table: Table) -> Iterator[_Factors]:
        for rows, block in blocks_of(table, _ROWS_AT_ONCE):
            baskets = block.as_baskets(self._vocabulary)
            held = covers(baskets, self._sets, Run(progress=False))
            cells = (np.ones(len(held.values), bool), held.values, held.offsets)
            matches = csc_array(cells, shape=(len(block), len(self._sets))).tocsr()
            # Every pattern that is taken adds an item, and each item ends up in one of them.
            taken, takers = np.empty((2, len(baskets.rows.values)), np.int64)
            turns = np.full((len(block), len(self._vocabulary)), len(taken), np.int32)
            lists = int64s(matches.indptr), int32s(matches.indices), *self._sets.for_kernel()
            count = _take_greedily(*lists, self._ranks, turns, taken, takers)
            sets, takers = self._sets.take(taken[:count]), takers[:count]
            is_old = turns[takers[sets.owners], sets.values] < sets.owners
            overlaps = sets.keeping(is_old)
            logarithms = self._log_chances(sets) - self._log_chances(overlaps)
            yield _Factors(rows.start + takers, sets, logarithms)

    def _log_chances(self, sets: Ragged) -> Array:
        sizes = self._rows.groups.sizes
        counts = np.column_stack([self._rows.tally(c, sets)["a"] for c in range(len(sizes))])
        logarithms: Array = np.log((counts + 1) / (sizes + 2)) * (sets.lengths > 0)[:, None]
        return logarithms


@kernel
def _take_greedily(
    row_starts: Int64s,
    matches: Int32s,
    starts: Int64s,
    codes: Int32s,
    ranks: Int64s,
    turns: Int32s,
    taken: Int64s,
    takers: Int64s,
) -> int:
    """List each row's patterns, and note the turn at which each of its items was covered."""
    count = 0
    for row in range(len(turns)):
        first = row_starts[row]
        while first < row_starts[row + 1]:
            stop, best, fewest = first, -1, len(codes) + 1
            while stop < row_starts[row + 1] and ranks[matches[stop]] == ranks[matches[first]]:
                added = _uncovered(starts, codes, matches[stop], turns[row], count)
                if 0 < added < fewest:
                    best, fewest = matches[stop], added
                stop += 1
            if best < 0:
                first = stop
                continue
            for entry in range(starts[best], starts[best + 1]):
                turns[row, codes[entry]] = min(turns[row, codes[entry]], count)
            taken[count], takers[count] = best, row
            count += 1
    return count


@inlined
def _uncovered(starts: Int64s, codes: Int32s, pattern: int, turns: Int32s, turn: int) -> int:
    count = 0
    for entry in range(starts[pattern], starts[pattern + 1]):
        count += turns[codes[entry]] >= turn
    return count
