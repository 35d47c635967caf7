"""The results of mining rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import covers
from patmine.data.vocabulary import Vocabulary
from patmine.io.table import read_like
from patmine.itemsets.facts import BASKET_FACTS, Sources
from patmine.itemsets.result import BasketPatterns
from patmine.measures.expression import Fact
from patmine.measures.statistics import two_sided_ps
from patmine.patterns.origin import Origin
from patmine.query.significance import Correction
from patmine.rules.beliefs import Beliefs
from patmine.rules.facts import best_simpler_confidence, idle_ps
from patmine.rules.recommend import completions, recommendations
from patmine.rules.sets import difference

SIDES = ("antecedent", "consequent")
COLUMNS = ("count", "support", "confidence", "lift")
_COUNTS = ("count", "antecedent_count", "consequent_count")
_OWN_FACTS = {"p_adjusted", "improvement", "idle_p", "representativity", "belief"}


@dataclass(frozen=True, eq=False, repr=False)
class Rules(BasketPatterns):
    """Rules, with `antecedent`, `consequent`, `count`, `support`, `confidence` and `lift`.

    `rows` and `transform` match the baskets that hold both sides.
    """

    correction: Callable[[], Correction] | None = None
    beliefs: Beliefs | None = None

    name: ClassVar[str] = "rules"
    part_names: ClassVar[tuple[str, ...]] = SIDES
    count_names: ClassVar[tuple[str, ...]] = _COUNTS
    fact_names: ClassVar[frozenset[str]] = BASKET_FACTS | {*_COUNTS, "chi_squared_p", *_OWN_FACTS}
    ranking: ClassVar[tuple[str, ...]] = ("lift", "confidence", "count")
    view_names: ClassVar[tuple[str, ...]] = ("scatter", "network", "matrix", "bars")
    _unremarkable: ClassVar[dict[str, Any]] = {
        "min_size": 2,
        "min_confidence": 0,
        "max_consequent": 1,
    }

    @classmethod
    def none(cls, vocabulary: Vocabulary, origin: Origin, data: Baskets | None) -> Self:
        """Return a result with no rules, for `holding` to fill."""
        side = Ragged(np.zeros(1, np.int64), np.empty(0, np.int32))
        return cls({}, {}, vocabulary, origin, COLUMNS, data).holding(side, side, *np.empty((3, 0)))

    def holding(self, antecedents: Ragged, consequents: Ragged, *counts: Array) -> Self:
        """Put other rules, with their three counts, in the place of these."""
        code_type = self.vocabulary.code_type
        sides = (
            side.with_values(side.values.astype(code_type)) for side in (antecedents, consequents)
        )
        return replace(
            self,
            parts=dict(zip(SIDES, sides, strict=True)),
            counts=dict(zip(_COUNTS, map(int32s, counts), strict=True)),
        )

    @property
    def n_tests(self) -> float | None:
        """The number of rules that `p_adjusted` allows for."""
        return self.correction().n_tests if self.correction else self.origin.n_tests

    def exceptions(self, index: int, data: Any = None) -> list[Any]:
        """Return the ids of the rows that meet one rule's antecedent but not its consequent."""
        data, rule = self._data_or_own(data), self._one(index)
        is_wrong = rule._meets(data, "antecedent") & ~rule._meets(data, "consequent")
        return self._ids(data, np.flatnonzero(is_wrong))

    def recommend(self, baskets: Any, k: int = 5, *, by: str = "confidence") -> pl.DataFrame:
        """Suggest to each basket up to `k` items that it lacks, each with its best rule.

        A row has the `basket`'s id, the `rank` from 1, the `item`, the position of the `rule`, and
        that rule's columns. Ties in `by` go to the higher confidence, and then the higher count.
        The rows of a table are offered values only for their empty cells.

        Examples
        --------
        >>> from patmine import mine_rules
        >>> rules = mine_rules([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2)
        >>> rules.recommend([["jam", "ham"]]).select("item", "antecedent", "confidence").rows()
        [('tea', ['jam'], 1.0)]
        """
        if self.origin.query.get("kind", "").startswith("negative"):
            raise OptionError("Negative rules say what a basket lacks, so they recommend nothing.")
        k, rules = whole_number("k", k, 1), self.with_measures(by)
        order = rules.order([by, "confidence", "count"], canonical=True)
        order = order[~np.isnan(rules.column(by)[order])]
        left, right = (self.parts[side].take(order) for side in SIDES)
        vocabulary = self.vocabulary
        if vocabulary.are_conditions:
            is_read = isinstance(baskets, Baskets)
            data = self._read(baskets) if is_read else read_like(baskets, vocabulary)
            found = completions(left, right, data, vocabulary, k)
        else:
            found = recommendations(left, right, self._read(baskets), vocabulary, k)
        used, places = np.unique(order[found.rules], return_inverse=True)
        items = Ragged(
            np.array([0, len(found.items)]), found.items.astype(self.vocabulary.code_type)
        )
        first = {
            "basket": found.ids,
            "rank": found.ranks,
            "item": self.vocabulary.decode(items).explode(empty_as_null=False),
            "rule": used[places],
        }
        return pl.DataFrame(first).hstack(rules.take(used).to_polars()[places])

    def evaluate(self, data: Any) -> Self:
        """Count the same rules in other data. The present measures stay, as ``mined_*``.

        `p_adjusted` then allows only for the rules in this result, which were chosen beforehand.
        """
        origin = replace(self.origin, n_tests=len(self), remarks=[])
        chosen = replace(self, correction=partial(Correction.flat, len(self)), origin=origin)
        return super(Rules, chosen).evaluate(data)

    def _meets(self, data: Baskets, side: str) -> Array:
        """Say which rows meet a side of the only rule."""
        rows = covers(data, self._codes_in(data, side), Run()).values
        return np.bincount(rows, minlength=len(data)) > 0

    def _recount(self, data: Baskets, run: Run) -> dict[str, Array]:
        counts = {f"{side}_count": self._count_in(data, run, side) for side in self.parts}
        return {"count": self._count_in(data, run, *self.parts)} | counts

    def _compute(self, fact: Fact) -> Array:
        if fact.name == "chi_squared_p":
            return two_sided_ps(np.sqrt(self.column("chi_squared")))
        if fact.name == "representativity":
            return np.ones(len(self))
        if fact.name == "belief":
            if self.beliefs is None:
                raise OptionError(
                    "This needs `beliefs=`: rules, each with its expected confidence."
                )
            return self.beliefs.about(*self.parts.values())
        if fact.name not in _OWN_FACTS:
            return super()._compute(fact)
        baskets = Sources(self.vocabulary, self.data, None).baskets
        if fact.name == "p_adjusted":
            assert self.correction is not None
            return self.correction().adjusted(self.column("p_value"), self.column("size"))
        sides = [self._codes_in(baskets, side) for side in SIDES]
        if fact.name == "idle_p":
            return idle_ps(baskets, *sides)
        gains: Array = self.column("confidence") - best_simpler_confidence(baskets, *sides)
        return gains

    @property
    def _noun(self) -> str:
        kind = self.query.get("kind", "")
        return "negative pair" if kind.startswith("negative-") else super()._noun


class NegativeRules(Rules):
    """Rules in which the side that `negated` names means that a row lacks one of its items.

    The counts and measures are those of the rule as negated.
    """

    name = "negative-rules"
    fact_names = frozenset({*_COUNTS, "rows", "size", "contains", "chi_squared_p"})
    view_names = ("scatter", "bars")

    @classmethod
    def none(cls, vocabulary: Vocabulary, origin: Origin, data: Baskets | None) -> Self:
        """Return a result with no rules."""
        origin = replace(origin, labels={"negated": list(SIDES)})
        return super().none(vocabulary, origin, data).negating(np.empty(0, np.int64))

    def negating(self, sides: Array) -> Self:
        """Turn the counts of plain rules into those with a side, 0 or 1, negated in each."""
        a, x, y = (self.counts[name] for name in _COUNTS)
        n = self.n_rows
        counts = np.where(sides, [x - a, x, n - y], [y - a, n - x, y])
        return replace(self, counts=dict(zip(_COUNTS, counts, strict=True)) | {"negated": sides})

    def _recount(self, data: Baskets, run: Run) -> dict[str, Array]:
        origin = replace(self.origin, n_rows=len(data))
        plain = replace(self, counts=super()._recount(data, run), origin=origin)
        return plain.negating(self.counts["negated"]).counts

    def _meets(self, data: Baskets, side: str) -> Array:
        meets: Array = super()._meets(data, side) ^ (SIDES[self.counts["negated"][0]] == side)
        return meets

    def _covers(self, data: Baskets, run: Run) -> Ragged:
        both = Ragged.concatenate([self._codes_in(data, side) for side in reversed(SIDES)])
        plain = both.take(np.arange(len(self)) + len(self) * self.counts["negated"].astype(int))
        return difference(covers(data, plain, run), super()._covers(data, run), len(data))

    @property
    def _noun(self) -> str:
        return "negative rule"
