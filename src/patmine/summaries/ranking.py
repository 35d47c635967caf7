"""A ranking of patterns that is learned from a user's likes, dislikes and orderings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, product
from numbers import Integral
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from patmine.core.arrays import Array, int64s
from patmine.core.errors import OptionError, quoted
from patmine.core.options import fraction, not_negative, several, whole_number
from patmine.itemsets.mine import mine_itemsets
from patmine.patterns.base import Patterns
from patmine.summaries.result import ones_of

_CANDIDATES = 10_000
_MEASURES = ("size", "log2(count + 1)")


class LearnedRanking:
    """Proposes patterns, takes feedback on them, and proposes better ones.

    A pattern's score is a weighted sum of its features: its items, and some measures, each scaled
    to a mean of 0 and a deviation of 1 over the candidates.

    Parameters
    ----------
    candidates
        Any result. Or data, whose 10,000 most frequent closed sets are then the candidates.
    measures
        More measures or expressions to learn from, besides the support, its logarithm and the size.
    with_rows
        Also learn from which rows a pattern matches.
    regularization
        The penalty on the squared weights. More makes it slower to follow the feedback.
    seed
        Chooses the proposals that explore.

    Attributes
    ----------
    shown
        The positions in `candidates` of the last proposal.

    Examples
    --------
    >>> ranking = LearnedRanking([["tea", "jam"], ["tea", "egg"], ["ham", "egg"], ["ham", "jam"]])
    >>> proposed = [row["pattern"] for row in ranking.propose(8)]
    >>> ranking.feedback(like=proposed.index(["tea"]), dislike=proposed.index(["ham"]))
    >>> [row["pattern"] for row in ranking.best(3)]
    [['tea'], ['egg', 'tea'], ['jam', 'tea']]
    """

    def __init__(
        self,
        candidates: Any,
        *,
        measures: str | Sequence[str] | None = None,
        with_rows: bool = False,
        regularization: float = 0.5,
        seed: int = 0,
    ) -> None:
        if not not_negative("regularization", regularization):
            raise OptionError("`regularization=` must be above 0, or the weights have no best.")
        if not isinstance(candidates, Patterns):
            candidates = mine_itemsets(candidates, kind="closed", top=_CANDIDATES)
        self.candidates: Patterns = candidates
        self.shown = np.empty(0, np.int64)
        first = "support" if candidates.knows_rows else "count"
        self._measures = list(dict.fromkeys([first, *_MEASURES, *several(measures)]))
        columns = self._columns(candidates)
        # An infinite ratio counts as the greatest finite one.
        finite = np.ma.masked_invalid(np.vstack([columns, np.full(columns.shape[1], np.nan)]))
        self._range = finite.min(axis=0).filled(0), finite.max(axis=0).filled(0)
        self._means, self._spreads = finite.mean(axis=0).filled(0), finite.std(axis=0).filled(0)
        self._spreads[self._spreads < 1e-12 * np.abs(self._means)] = 0
        self._with_rows, self._regularization = with_rows, regularization
        self._features = self.features(candidates)
        self.weights = np.zeros(self._features.shape[1])
        self._random = np.random.default_rng(whole_number("seed", seed, 0))
        self._is_seen = np.zeros(len(candidates), bool)
        self._verdicts: dict[int, bool] = {}
        self._ordered: list[tuple[int, int]] = []

    def propose(self, count: int = 10, *, explore: float = 0.5) -> Patterns:
        """Return patterns that were not shown yet: the best, and a share of random ones.

        Until there is something to learn from, all are random.
        """
        count = whole_number("count", count, 1)
        share = fraction("explore", explore, allow_zero=True)
        unseen = self._random.permutation(np.flatnonzero(~self._is_seen))
        best = np.argsort(-self.scores()[unseen], kind="stable")[: count - int(share * count)]
        self.shown = np.append(unseen[best], np.delete(unseen, best))[:count]
        self._is_seen[self.shown] = True
        return replace(self.candidates[self.shown], is_ordered=True)

    def feedback(
        self,
        *,
        like: int | Iterable[int] | None = None,
        dislike: int | Iterable[int] | None = None,
        order: Iterable[int] | None = None,
    ) -> None:
        """Learn from positions in the last proposal. An `order` has the best first.

        Each liked pattern is preferred to each disliked one, of this round or an earlier one.
        """
        liked, disliked, ordered = (self._places(given) for given in (like, dislike, order))
        if {*liked} & {*disliked} or len({*ordered}) < len(ordered):
            raise OptionError("A pattern cannot be both liked and disliked, or twice in an order.")
        self._verdicts |= dict.fromkeys(liked, True) | dict.fromkeys(disliked, False)
        self.prefer(*([place] for place in ordered))

    def prefer(self, *tiers: Iterable[int]) -> None:
        """Learn from groups of positions in `candidates`, each better than all the later ones."""
        groups = [[int(place) for place in tier] for tier in tiers]
        if not all(0 <= place < len(self.candidates) for group in groups for place in group):
            raise OptionError(f"There are {len(self.candidates):,} candidates, numbered from 0.")
        for better, worse in combinations(groups, 2):
            self._ordered += product(better, worse)
        if len(pairs := self.pairs):
            self._fit(pairs)

    @property
    def pairs(self) -> Array:
        """All that was learned: rows of a better and a worse position in `candidates`."""
        sides = ([p for p, v in self._verdicts.items() if v == side] for side in (True, False))
        return int64s([*self._ordered, *product(*sides)]).reshape(-1, 2)

    def scores(self, patterns: Patterns | None = None) -> Array:
        """Score the candidates, or other patterns of the same data."""
        features = self._features if patterns is None else self.features(patterns)
        scores: Array = features @ self.weights
        return scores

    def best(self, count: int = 20) -> Patterns:
        """Return the candidates with the highest scores, shown or not."""
        order = np.argsort(-self.scores().round(9), kind="stable")
        return replace(self.candidates[order[: whole_number("count", count, 0)]], is_ordered=True)

    def features(self, patterns: Patterns) -> Any:
        """Return a sparse matrix of patterns by features: the measures, the items, and any rows."""
        own, theirs = self.candidates.vocabulary, patterns.vocabulary
        if patterns.part_names != self.candidates.part_names or not own.names.equals(theirs.names):
            raise OptionError("Only patterns of the same kind and the same items can be scored.")
        centred = np.nan_to_num(np.clip(self._columns(patterns), *self._range) - self._means)
        blocks = [csr_array(centred / np.where(self._spreads, self._spreads, np.inf))]
        for part in patterns.parts.values():
            # A token of a sequence is its item, modulo their number.
            items = ones_of(
                part.with_values(int64s(part.values) % max(len(own), 1)), len(own), bool
            )
            items.sum_duplicates()
            blocks.append(items)
        if self._with_rows:
            # All rows together weigh as much as one item.
            rows = patterns.transform(self.candidates.data).T
            blocks.append(rows / np.sqrt(max(rows.shape[1], 1)))
        return hstack(blocks, format="csr")

    def _columns(self, patterns: Patterns) -> Array:
        return np.array([patterns.column(name) for name in self._measures], float).T

    def _places(self, given: Any) -> list[int]:
        for place in (places := several(given)):
            if not isinstance(place, Integral) or not 0 <= int(place) < len(self.shown):
                raise OptionError(
                    f"Feedback names positions, from 0, among the {len(self.shown):,} patterns "
                    f"that `propose` last gave, not {quoted(place)}."
                )
        return [int(self.shown[place]) for place in places]

    def _fit(self, pairs: Array) -> None:
        """Minimise the loss. Dense algebra would wait for its threads if cores are busy."""
        judged, places = np.unique(pairs, return_inverse=True)
        better, worse = places.reshape(-1, 2).T
        used = np.unique(self._features[judged].indices)
        features, penalty = self._features[judged][:, used], self._regularization
        transposed = features.T.tocsr()

        def leads(weights: Array) -> Any:
            scores = features @ weights
            return scores[better] - scores[worse]

        def back(of_pairs: Array) -> Any:
            signed = np.append(of_pairs, -of_pairs)
            return transposed @ np.bincount(np.append(better, worse), signed)

        def loss(weights: Array) -> tuple[float, Array]:
            lead = leads(weights)
            value = np.logaddexp(0, -lead).sum() + penalty * (weights**2).sum()
            return value, 2 * penalty * weights - back(expit(-lead))

        def curvature(weights: Array, step: Array) -> Any:
            chances = expit(leads(weights))
            return 2 * penalty * step + back(chances * (1 - chances) * leads(step))

        start, self.weights = self.weights[used], np.zeros_like(self.weights)
        if len(used):
            fit = minimize(loss, start, method="trust-ncg", jac=True, hessp=curvature, tol=1e-6)
            self.weights[used] = fit.x
