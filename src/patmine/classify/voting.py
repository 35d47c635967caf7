"""The published classifiers that add up votes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from patmine.classify.base import Reasons, shares_of
from patmine.classify.matching import class_counts, vote_sums
from patmine.classify.mined import SummingClassifier, for_own_class
from patmine.contrast.fuzzy.result import FuzzyContrasts
from patmine.contrast.groups import Groups
from patmine.contrast.query import LEARNERS
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import fraction
from patmine.data.table import Table

_LOW_GROWTH, _HIGH_GROWTH = 1.5, 10
_MATCHES_A_TREE = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class PBC4cip(SummingClassifier):
    """Patterns from a Hellinger forest, for rare classes too (Loyola-González et al. 2017).

    A class scores the share of its patterns' supports that the row matches, times the share of the
    rows that are in other classes. `MinedClassifier` describes the other parameters.

    Parameters
    ----------
    trees
        The size of the forest. ``miner="mhrfm"`` lets the trees test sums of columns.
    min_growth
        By default 10, or less for a class whose rows would then match too few patterns.
    smoothing
        This share of the mean training score is added to every class's, so that one weak match
        is not taken for certainty. The highest score stays the highest.
    """

    miner: str | Callable[[Any], Contrasts] = "hrfm"
    trees: int = 100
    min_support: float | None = 0.002
    min_growth: float | None = None
    max_size: int | None = None
    smoothing: float = 0.03

    def _query(self) -> dict[str, Any]:
        takes_trees = "trees" in LEARNERS.get(str(self.miner), ())
        growth = _LOW_GROWTH if self.min_growth is None else self.min_growth
        return super()._query() | {
            "trees": self.trees if takes_trees else None,
            "min_growth": growth,
        }

    def _mined(self, groups: Groups) -> Contrasts:
        found = super()._mined(groups)
        if self.min_growth is None and not callable(self.miner):
            found = _of_high_growth(found, _MATCHES_A_TREE * self.trees)
        return found

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        supports = class_counts(found, groups) / groups.sizes
        votes: Array = (1 - self.class_prior_) * shares_of(supports, axis=0)
        mean = (found.counts["count"] @ votes).mean() / len(groups.codes)
        self._floor = fraction("smoothing", self.smoothing, allow_zero=True) * float(mean)
        return votes

    def _scores(self, table: Table) -> Array:
        return super()._scores(table) + self._floor


@dataclass(eq=False, repr=False, kw_only=True)
class CAEP(SummingClassifier):
    """Classification by aggregating emerging patterns (Dong et al. 1999).

    A class scores the strengths of its patterns that the row matches, over the median of that sum
    in its training rows. `MinedClassifier` describes the parameters.
    """

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        votes = for_own_class(found, found.column("strength"))
        bases = [
            np.median(sums) or min(sums[sums > 0], default=1.0)
            for sums in _own_sums(found, groups, votes)
        ]
        votes /= bases
        return votes


@dataclass(eq=False, repr=False, kw_only=True)
class CAECP(SummingClassifier):
    """Classification by aggregating contrast patterns (after Morita and Nishiguchi 2013).

    A class sums the support differences of its patterns that the row matches, and scores the
    z-score of that among its training rows. `MinedClassifier` describes the parameters.
    """

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        votes = for_own_class(found, found.column("support_difference"))
        means, spreads = np.array([(s.mean(), s.std()) for s in _own_sums(found, groups, votes)]).T
        spreads = np.where(spreads > 1e-9 * means, spreads, 1.0)  # equal sums differ by rounding
        self._centres = means / spreads
        return votes / spreads

    def _scores(self, table: Table) -> Array:
        z = (sums := super()._scores(table)) - self._centres
        scores: Array = np.exp(z - z.max(axis=1, keepdims=True)) * sums.any(axis=1, keepdims=True)
        return scores


@dataclass(eq=False, repr=False, kw_only=True)
class JEPClassifier(SummingClassifier):
    """Classification by jumping patterns, which no other class has (Li et al. 2001).

    A class scores the supports of its minimal jumping patterns that the row matches.
    `MinedClassifier` describes the parameters.
    """

    min_growth: float | None = None
    max_size: int | None = 4

    _exact_query: ClassVar[dict[str, Any]] = {"kind": "strong-jumping"}

    def _query(self) -> dict[str, Any]:
        return ({"kind": "jumping"} if self.miner in LEARNERS else {}) | super()._query()

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        return for_own_class(found, found.column("tpr"))


@dataclass(eq=False, repr=False, kw_only=True)
class FuzzyPatternClassifier(SummingClassifier):
    """Classification by patterns such as ``age is high`` (after García-Borroto et al. 2011).

    A pattern's vote is its share of the fuzzy supports of its class's patterns, and counts by the
    degree to which the row fits it. `MinedClassifier` describes the other parameters.

    Parameters
    ----------
    miner
        "fepm", or an evolutionary miner such as "moea-efep", which gives far fewer patterns.
    labels
        How many each column of numbers has.
    """

    miner: str | Callable[[Any], Contrasts] = "fepm"
    labels: int = 4
    max_size: int | None = 5

    def _query(self) -> dict[str, Any]:
        return super()._query() | {"labels": self.labels}

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        if not isinstance(found, FuzzyContrasts):
            raise OptionError('`miner=` must give fuzzy patterns, as "fepm" and "evaep" do.')
        return shares_of(for_own_class(found, found.column("degree_target")), axis=0)

    def _scores(self, table: Table) -> Array:
        scores = np.zeros((len(self.classes_), len(table)))
        for code, votes in zip(self.patterns_.counts["class"], self._graded(table), strict=True):
            scores[code] += votes
        return scores.T

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        best, places = np.zeros((len(table), top)), np.zeros((len(table), top), np.int64)
        for place, votes in enumerate(self._graded(table)):
            is_own = classes == self.patterns_.counts["class"][place]
            rows = np.flatnonzero(is_own & (votes > best.min(axis=1)))
            weakest = best[rows].argmin(axis=1)
            best[rows, weakest], places[rows, weakest] = votes[rows], place
        texts = self.patterns_.to_text()["pattern"].to_list()
        return [
            [(texts[place], vote) for vote, place in sorted(zip(*row, strict=True))[::-1] if vote]
            for row in zip(best.tolist(), places.tolist(), strict=True)
        ]

    def _graded(self, table: Table) -> Any:
        patterns: Any = self.patterns_
        return map(np.multiply, patterns.each_degrees(table), self._own_votes)


def _of_high_growth(found: Contrasts, matches: float) -> Contrasts:
    """Lower each class's bar from the high growth, until its mean row has so many `matches`."""
    growths, supports = found.column("growth_rate"), found.column("tpr")
    is_kept = growths >= _HIGH_GROWTH
    for code in np.unique(found.counts["class"]):
        own = np.flatnonzero(found.counts["class"] == code)
        order = own[np.argsort(-growths[own], kind="stable")]
        last = order[min(int(supports[order].cumsum().searchsorted(matches)), len(order) - 1)]
        is_kept[own] |= growths[own] >= growths[last]
    return found[np.flatnonzero(is_kept)]


def _own_sums(found: Contrasts, groups: Groups, votes: Array) -> list[Array]:
    """Return the scores of each class in its own training rows."""
    assert isinstance(groups.data, Table)
    sums = vote_sums(found, groups.data, votes)
    return [sums[groups.codes == code, code] for code in range(len(groups.names))]
