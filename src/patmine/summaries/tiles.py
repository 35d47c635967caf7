"""Tiles, taken greedily: by the ones that they newly cover, or by how surprising they are.

Both put an amount on each entry and ask the itemset engine for the closed set of greatest utility.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from patmine.core.arrays import Array
from patmine.core.decimals import Decimals
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import covers
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.background import cell_information
from patmine.summaries.candidates import mined
from patmine.summaries.result import Assessment, Summary, canonical_first, ragged_of

_RUNNERS_UP = 20


class Tiles(Summary):
    """Tiles in the order that they were taken. `figures` has the `coverage` of the ones."""

    name = "tiles"
    fact_names = ITEMSET_FACTS | {"new_cells"}
    ranking: ClassVar[tuple[str, ...]] = ("new_cells",)
    noun = "tile"

    @classmethod
    def greedy(cls, baskets: Baskets, query: dict[str, Any], run: Run) -> Self:
        """Take the best tile again and again, until there are enough or none adds anything."""
        limits = {name: value for name, value in query.items() if name not in ("method", "top")}
        amounts, (fixed, each) = cls._amounts(baskets), cls._cost(baskets)
        by = f"utility / ({fixed!r} + {each!r} * (size + count))" if each else "utility"
        tiles: list[Array] = []
        while len(tiles) != query["top"] and amounts.any() and run.may_go_on():
            valued = replace(baskets, utilities=Decimals.of(amounts))
            best = mined(
                valued, run, kind="closed", top=_RUNNERS_UP if each else 1, by=by, **limits
            )
            run.stopped_by = best.origin.stopped_by
            scores, sets = best.column(by), best.parts["pattern"]
            if run.stopped_by or not len(best) or scores[0] < TOLERANCE:
                break
            tile = canonical_first(sets, scores)
            amounts[next(_entries(baskets, tile))] = 0
            tiles.append(tile.values)
        why_empty = "needs a closed set within the limits that tells more than is known"
        return cls.of(ragged_of(tiles), baskets, query, run, why_empty)

    @staticmethod
    def _amounts(baskets: Baskets) -> Array:
        """Return what each entry brings to the first tile that covers it."""
        return np.ones(len(baskets.rows.values))

    @staticmethod
    def _cost(baskets: Baskets) -> tuple[float, float]:
        """Return what a tile costs, and what each of its rows and items adds."""
        return 1.0, 0.0

    def _gains(self, data: Baskets, amounts: Array) -> Array:
        gains = np.zeros(len(self), amounts.dtype)
        for tile, entries in enumerate(_entries(data, self._codes_in(data, "pattern"))):
            gains[tile], amounts[entries] = amounts[entries].sum(), 0
        return gains

    def _assess(self, data: Baskets) -> Assessment:
        ones = len(data.rows.values)
        new = self._gains(data, np.ones(ones, np.int64))
        coverage = int(new.sum()) / ones if ones else 1.0
        remark = f"They cover {new.sum():,} of the {ones:,} ones, which is {coverage:.1%}."
        return Assessment({"new_cells": new}, {"coverage": coverage}, [remark])


class SurprisingTiles(Tiles):
    """Tiles that the margins and the earlier tiles do not explain."""

    name = "surprising-tiles"
    fact_names = Tiles.fact_names | {"information", "surprise"}
    ranking = ("surprise",)

    _amounts = staticmethod(cell_information)

    @staticmethod
    def _cost(baskets: Baskets) -> tuple[float, float]:
        rows, items, ones = len(baskets), len(baskets.items), len(baskets.rows.values)
        if not 0 < ones < rows * items:
            return 1.0, 0.0
        present, absent = (-math.log2(n / (rows * items)) for n in (ones, rows * items - ones))
        return (rows + items) * absent, present - absent

    def _assess(self, data: Baskets) -> Assessment:
        information, (fixed, each) = self._gains(data, self._amounts(data)), self._cost(data)
        cost = fixed + each * (self.parts["pattern"].lengths + self.counts["count"])
        covering = super()._assess(data)
        facts = {"information": information, "surprise": information / cost}
        return covering._replace(facts=facts | covering.facts)


def _entries(baskets: Baskets, sets: Ragged) -> Iterator[Array]:
    """Yield the places in ``baskets.rows.values`` of each itemset's tile."""
    places = baskets.rows.with_values(np.arange(len(baskets.rows.values)))
    holders = covers(baskets, sets, Run(progress=False))
    for tile in range(len(sets)):
        entries = places.take(holders.row(tile)).values
        yield entries[np.isin(baskets.rows.values[entries], sets.row(tile))]
