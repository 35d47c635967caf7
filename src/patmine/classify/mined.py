"""The classifiers that mine patterns, filter them, and let the rest vote."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from patmine.classify.base import Reasons, ScoringClassifier
from patmine.classify.filters import filtered
from patmine.classify.matching import first_matches, vote_sums
from patmine.contrast.groups import Groups
from patmine.contrast.mine import mine_contrasts
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, quoted
from patmine.core.options import choice
from patmine.data.cuts import METHODS
from patmine.data.table import Table


@dataclass(eq=False, repr=False, kw_only=True)
class MinedClassifier(ScoringClassifier):
    """A classifier whose patterns come from `mine_contrasts`.

    Parameters
    ----------
    miner
        An `algorithm=` of `mine_contrasts`. Or a function of the labelled rows that returns
        contrasts, such as ``partial(mine_contrasts, kind="chi")``, which ignores the limits below.
    mining
        More keywords for `mine_contrasts`.
    filter
        "general" drops the patterns that imply another, and "covering" those that cover no new row
        of their class. Or a condition such as "confidence >= 80%", or a function of the contrasts.
    min_support, min_growth, max_size, seed, threads
        As for `mine_contrasts`.
    cuts
        How an exact miner cuts numbers: "entropy", "quantile" or "width".
    class_weight
        "balanced", or a mapping from classes to numbers by which their scores are multiplied.
    costs
        A matrix, by true and then predicted class. `predict` then gives the least expected cost.

    Attributes
    ----------
    patterns_
        The patterns that vote, counted in the training rows. They do not hold those rows.
    """

    miner: str | Callable[[Any], Contrasts] = "auto"
    mining: dict[str, Any] | None = None
    filter: str | Callable[[Contrasts], Contrasts] | None = None
    min_support: float | None = 0.01
    min_growth: float | None = 2.0
    max_size: int | None = 3
    cuts: str = "entropy"
    class_weight: Any = None
    costs: Any = None
    seed: int = 0
    threads: int | None = None

    _exact_query: ClassVar[dict[str, Any]] = {"kind": "minimal-emerging"}

    @abstractmethod
    def _weigh(self, found: Contrasts, groups: Groups) -> Contrasts:
        """Learn how the patterns vote, and return those that do."""

    def _learn(self, groups: Groups) -> None:
        groups = self._prepared(groups)
        self.patterns_ = detached(self._weigh(self._candidates(groups), groups))

    def _prepared(self, groups: Groups) -> Groups:
        table: Any = groups.data
        wording = replace(table.wording, method=choice("cuts", self.cuts, METHODS))
        return replace(groups, data=replace(table, wording=wording))

    def _candidates(self, groups: Groups) -> Contrasts:
        return _as_contrasts("filter", filtered(self._mined(groups), groups, self.filter))

    def _mined(self, groups: Groups) -> Contrasts:
        if callable(self.miner):
            return _as_contrasts("miner", self.miner(groups))
        return mine_contrasts(groups, **self._query() | (self.mining or {}))

    def _query(self) -> dict[str, Any]:
        shared = ("min_support", "min_growth", "max_size", "seed", "threads")
        query = self._exact_query if self.miner == "auto" else {"algorithm": self.miner}
        return query | {name: getattr(self, name) for name in shared} | {"progress": False}


class SummingClassifier(MinedClassifier):
    """A classifier whose scores are the sums of the votes of the patterns that a row matches.

    Attributes
    ----------
    votes_
        A row for each of `patterns_`, with its vote for each class.
    """

    @abstractmethod
    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        """Return what becomes `votes_`."""

    def _weigh(self, found: Contrasts, groups: Groups) -> Contrasts:
        self.votes_ = self._votes(found, groups)
        return found

    def _scores(self, table: Table) -> Array:
        return vote_sums(self.patterns_, table, self.votes_)

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        weights = self._own_votes
        order = np.argsort(-weights, kind="stable")
        patterns = self.patterns_.take(order)
        return named(patterns, first_matches(patterns, table, classes, top), weights[order])

    @property
    def _own_votes(self) -> Array:
        return self.votes_[np.arange(len(self.votes_)), self.patterns_.counts["class"]]


def _as_contrasts(option: str, found: Any) -> Contrasts:
    if not isinstance(found, Contrasts):
        raise OptionError(f"`{option}=` must return contrasts, not {quoted(type(found))}.")
    return found


def for_own_class(found: Contrasts, weights: Array) -> Array:
    """Return votes by which each pattern gives its weight to its class alone."""
    votes: Array = np.eye(len(found.origin.labels["class"]))[found.counts["class"]]
    return votes * weights[:, None]


def named(patterns: Contrasts, positions: Array, weights: Array) -> Reasons:
    """Spell the patterns at each row's positions, where -1 is none."""
    used = np.unique(positions[positions >= 0])
    texts = patterns.vocabulary.spell(patterns.parts["pattern"].take(used))
    reasons = dict(zip(used.tolist(), zip(texts, weights[used].tolist(), strict=True), strict=True))
    return [[reasons[place] for place in row if place >= 0] for row in positions.tolist()]


def detached(found: Contrasts) -> Contrasts:
    """Let go of the training rows, which must not travel with a model."""
    return replace(found, data=None, counter=None)


def in_bins(groups: Groups) -> Groups:
    """Turn each row into one item for each column: its value, or the bin that holds it."""
    table: Any = groups.data
    return replace(groups, data=table.as_baskets(table.language(None, groups.codes).bins))
