"""Counts of contrasts, added up over the partitions. Each keeps its own rows as bitsets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from patmine.contrast.engine.rows import Rows
from patmine.contrast.engine.space import ENTRY
from patmine.contrast.fuzzy.rules import Partitions, partitions_of
from patmine.contrast.groups import Groups
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.rules.sets import without_each
from patmine.spark.blocks import Blocks
from patmine.spark.groups import GroupsOutline

_FEW_SETS = 500  # whose counts are remembered
_WORDS_AT_ONCE = 1 << 20


class _Part(Partitions):
    """The rows of one block."""

    def __init__(self, groups: Groups, vocabulary: Vocabulary, run: Run) -> None:
        self.rows = rows = Rows(groups, vocabulary, run)
        self._parts = [rows]
        if isinstance(groups.data, Table):  # its bitsets are all that is needed of it
            _ = rows.bits
            rows.groups, rows._order = (
                replace(groups, data=Table({}), codes=np.empty(0)),
                np.empty(0),
            )

    def counts(self, target: int, sets: Ragged) -> Array:
        entries = self.rows.tally(target, sets)
        return np.array([entries["a"], entries["b"]])

    def overlaps(self, target: int, sets: Ragged, taken: Ragged) -> Array:
        rows = self.rows
        earlier, inside = rows.covers(taken), slice(*rows.starts[target : target + 2])
        claimed = np.bitwise_or.accumulate(np.vstack([np.zeros_like(rows.every_row), earlier]))
        strata = np.vstack([earlier, rows.every_row]) & ~claimed
        counts = np.zeros((3, len(sets), len(strata)), np.int64)
        for piece in sets.pieces(_WORDS_AT_ONCE // rows.width + 1):
            covers = rows.covers(sets.take(piece))
            for place, stratum in enumerate(strata):
                both = covers & stratum
                counts[:2, piece, place] = _ones(both), _ones(both[:, inside])
            for place, cover in enumerate(earlier):
                counts[2, piece, place] = _ones(covers & cover)
        return counts


def _ones(words: Array) -> Array:
    ones: Array = np.bitwise_count(words.view(np.uint64)).sum(axis=1, dtype=np.int64)
    return ones


class SpreadRows(Rows):
    """Stands in for `Rows` and for `Partitions`. Each count is one pass over the cluster."""

    groups: GroupsOutline

    def __init__(self, groups: GroupsOutline, vocabulary: Vocabulary) -> None:
        self.groups, self.vocabulary = groups, vocabulary
        self._known: dict[tuple[int, bytes], Array] = {}
        self._claims: dict[tuple[int, bytes, bytes], Array] = {}

    def __reduce__(self) -> Any:
        return SpreadRows, (self.groups, self.vocabulary)

    @cached_property
    def _parts(self) -> Blocks[_Part]:
        vocabulary, run = self.vocabulary, self.groups.resources.run
        blocks: Blocks[Groups] = self.groups.blocks_for(vocabulary)
        return blocks.map(lambda groups: _Part(groups, vocabulary, run())).stored(self.groups.store)

    def tally(self, target: int, sets: Ragged) -> Any:
        """Count each set in the class and in the other rows."""
        entries, sets = np.zeros(len(sets), ENTRY), Ragged(*sets.for_kernel())
        if len(sets) > _FEW_SETS:
            entries["a"], entries["b"] = self._total(lambda part: part.counts(target, sets))
        elif len(sets):
            if not self._known.keys() >= set(keys := _keys(target, sets)):
                # The test for idle conditions asks for the subsets next, so one pass serves both.
                more = Ragged.concatenate([sets, without_each(sets)[1]])
                counts = self._total(lambda part: part.counts(target, more))
                self._known |= zip(_keys(target, more), counts.T, strict=True)
            entries["a"], entries["b"] = np.array([self._known[key] for key in keys]).T
        return entries

    def claims(self, target: int, sets: Ragged) -> Array:
        """Count the rows of the class that each set is the first to cover."""
        if (key := (target, sets.offsets.tobytes(), sets.values.tobytes())) not in self._claims:
            self._claims[key] = self._total(lambda part: part.claims(target, sets))
        return self._claims[key]

    def unclaimed(self, target: int, sets: Ragged, taken: Ragged) -> Array:
        """Count the rows of the class that each set covers, and none of those `taken` does."""
        if not (len(sets) and len(taken)):
            counts: Array = self.tally(target, sets)["a"]
            return counts
        return self._total(lambda part: part.unclaimed(target, sets, taken))

    def overlaps(self, target: int, sets: Ragged, taken: Ragged) -> Array:
        """Count the rows of each set: by stratum, of the class by stratum, and in each `taken`.

        A row's stratum is the first of the `taken` that covers it, or else one more.
        """
        return self._total(lambda part: part.overlaps(target, sets, taken))

    def _total(self, count: Callable[[_Part], Array]) -> Array:
        return self._parts.total(count)


def _keys(target: int, sets: Ragged) -> list[tuple[int, bytes]]:
    return [(target, sets.row(place).tobytes()) for place in range(len(sets))]


@partitions_of.register(GroupsOutline)
def _partitions(groups: GroupsOutline, vocabulary: Vocabulary, count: int, run: Run) -> Any:
    return SpreadRows(groups, vocabulary)
