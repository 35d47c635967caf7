"""The search for prevalent sets of features, a size at a time (Huang, Shekhar and Xiong 2004)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from patmine.spatial.cliques import Sites

Features = tuple[int, ...]
_BYTES_A_SET = 400


class Participation(NamedTuple):
    """For each feature of a set, the sites that are in a row instance, and their share."""

    features: Features
    marks: list[Array]
    ratios: list[float]

    @classmethod
    def of(cls, sites: Sites, features: Features) -> Participation:
        """Find it from nothing."""
        states = sites.states(features)
        marks = [sites.settle(feature, features, states) for feature in features]
        return cls(features, marks, [*map(sites.share, features, marks)])


Level = dict[Features, Participation]


@dataclass
class Search:
    """A search for the sets whose least ratio or, if `is_rare`, greatest ratio reaches a bar.

    With `top`, the bar rises as sets are found.
    """

    sites: Sites
    bar: float
    is_rare: bool
    top: int | None
    max_size: int | None
    run: Run
    best_pair: float = 0.0

    def score(self, ratios: list[float]) -> float:
        """Return what must reach the bar."""
        return max(ratios) if self.is_rare else min(ratios)

    def levels(self) -> Iterator[Participation]:
        """Yield the sets by size. With `top`, they include the best."""
        level: Level = {}
        candidates, scores, held = self._pairs(), [], 0
        while candidates and self.run.may_go_on():
            task = Pieces(partial(self._tried, level), candidates)
            level = {each.features: each for each in self.run.results(task, self._keep) if each}
            yield from level.values()
            self.run.hold(-held)
            held = sum(mark.nbytes for each in level.values() for mark in each.marks)
            scores += [self.score(each.ratios) for each in level.values()]
            if self.top and len(scores) >= self.top:
                # A larger set loses a tie.
                self.bar = float(np.nextafter(sorted(scores)[-self.top], 2))
                level = {
                    k: each for k, each in level.items() if self.score(each.ratios) >= self.bar
                }
            is_last = len(candidates[0]) == self.max_size
            candidates = [] if is_last else self._larger(level)

    def _keep(self, found: Participation | None) -> int:
        if found:
            self.run.keep(1, _BYTES_A_SET + sum(mark.nbytes for mark in found.marks))
        return 0

    def _pairs(self) -> list[Features]:
        """Score all pairs in one pass over the neighbours, and return those that pass."""
        sites = self.sites
        features = np.repeat(
            np.arange(len(sites.bounds) - 1, dtype=np.int32), np.diff(sites.bounds)
        )
        theirs = features[sites.neighbours]
        is_first = np.diff(theirs, prepend=-1) != 0
        is_first[sites.offsets[:-1][np.diff(sites.offsets) > 0]] = True
        firsts = np.flatnonzero(is_first)
        owners = np.searchsorted(sites.offsets, firsts, "right") - 1
        links = {"own": features[owners], "other": theirs[firsts], "weight": sites.weights[owners]}
        sums = pl.DataFrame(links).group_by("own", "other").sum()
        # Each pair is there both ways round.
        forth, back = sums.sort("own", "other"), sums.sort("other", "own")
        totals = np.bincount(features, sites.weights)
        ratios = [side["weight"].to_numpy() / totals[side["own"]] for side in (forth, back)]
        pairs = forth.select("own", "other").to_numpy()
        scores = (np.maximum if self.is_rare else np.minimum)(*ratios)
        pairs, scores = pairs[pairs[:, 0] < pairs[:, 1]], scores[pairs[:, 0] < pairs[:, 1]]
        self.best_pair = float(scores.max(initial=0))
        if self.top and len(scores) >= self.top:
            self.bar = max(self.bar, float(np.sort(scores)[-self.top]))
        return [*map(tuple, pairs[scores >= self.bar].tolist())]

    def _larger(self, level: Level) -> list[Features]:
        """Join the sets that differ in one feature.

        No part of a set has a lower least ratio, and at most one a lower greatest ratio.
        """
        others = defaultdict(list)
        for features in level:
            for place in range(len(features)) if self.is_rare else [len(features) - 1]:
                others[features[:place] + features[place + 1 :]].append(features[place])
        self.run.check_room(_BYTES_A_SET * sum(len(own) ** 2 // 2 for own in others.values()))
        joined = {
            tuple(sorted(shared + two))
            for shared, own in others.items()
            for two in combinations(own, 2)
        }
        return sorted(
            each
            for each in joined
            if sum(part not in level for part in combinations(each, len(each) - 1)) <= self.is_rare
        )

    def _tried(self, smaller: Level, features: Features) -> tuple[Participation | None, tuple[()]]:
        """Test a set. Only a site that takes part in all its parts can take part in it."""
        sites = self.sites
        parts = [smaller[p] for p in combinations(features, len(features) - 1) if p in smaller]
        marks = [
            reduce(
                np.logical_and,
                (part.marks[part.features.index(f)] for part in parts if f in part.features),
                np.ones(sites.bounds[f + 1] - sites.bounds[f], bool),
            )
            for f in features
        ]
        ratios, states = [*map(sites.share, features, marks)], sites.states(features, marks)
        for place in sorted(range(len(features)), key=ratios.__getitem__):
            if self.score(ratios) >= self.bar:
                marks[place] = sites.settle(features[place], features, states)
                ratios[place] = sites.share(features[place], marks[place])
        return Participation(features, marks, ratios) if self.score(
            ratios
        ) >= self.bar else None, ()
