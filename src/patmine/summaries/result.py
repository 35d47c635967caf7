"""What all summaries share: itemsets whose measures depend on one another."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.io.table import read_like
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.itemsets.result import BasketPatterns
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin
from patmine.sequences.result import SEQUENCE_FACTS
from patmine.summaries.acceptance import TOLERANCE


class Assessment(NamedTuple):
    """How well some patterns describe data: facts of each, and figures and words for the whole."""

    facts: dict[str, Array]
    figures: dict[str, float]
    remarks: list[str]


class Assessed(Patterns):
    """Patterns that were chosen together. `evaluate` says how well they describe other data."""

    noun: ClassVar[str] = "pattern"
    _unremarkable: ClassVar[dict[str, Any]] = {
        "min_count": 1,
        "min_size": 1,
        "top": None,
        "restarts": "auto",
        "seed": 0,
    }

    @property
    def figures(self) -> dict[str, float]:
        """Numbers about the whole summary, as it was mined or last evaluated."""
        return dict(self.origin.figures)

    def evaluate(self, data: Any) -> Self:
        """Describe other data with the same patterns. The present measures stay, as ``mined_*``."""
        found = super().evaluate(data)._assessed()
        for name in self.measures:
            with suppress(OptionError):
                found = found.with_measures(name)
        return found

    def with_facts_of(self, assessment: Assessment) -> Self:
        """Hold and show an assessment: a step in building a result."""
        return replace(
            self,
            counts=self.counts | assessment.facts,
            measures=("count", "support", *assessment.facts),
            origin=replace(self.origin, figures=assessment.figures, remarks=assessment.remarks),
        )

    def _assess(self, data: Any) -> Assessment:
        return Assessment({}, {}, [])

    def _assessed(self) -> Self:
        return self.with_facts_of(self._assess(self.data))

    def _compute(self, fact: Fact) -> Array:
        if fact.name not in ITEMSET_FACTS | SEQUENCE_FACTS:
            raise OptionError(f"This summary does not have {fact.label} for these data.")
        return super()._compute(fact)  # type: ignore[safe-super]

    @property
    def _noun(self) -> str:
        return self.noun


class Summary(Assessed, BasketPatterns):
    """Itemsets that were chosen together."""

    part_names: ClassVar[tuple[str, ...]] = ("pattern",)
    count_names: ClassVar[tuple[str, ...]] = ("count",)
    fact_names: ClassVar[frozenset[str]] = ITEMSET_FACTS
    ranking: ClassVar[tuple[str, ...]] = ("count",)
    view_names: ClassVar[tuple[str, ...]] = ("tiles", "bars")

    @classmethod
    def of(
        cls,
        sets: Ragged,
        baskets: Baskets,
        query: dict[str, Any],
        run: Run,
        why_empty: str = "needs a row with an item",
        counts: Array | None = None,
    ) -> Self:
        """Count and assess itemsets, which keep their order."""
        sets = sets.with_values(sets.values.astype(baskets.vocabulary.code_type, copy=False))
        reason = None if len(sets) or run.stopped_by else why_empty
        origin = Origin(query, len(baskets), run.stopped_by, reason)
        found = cls({"pattern": sets}, {}, baskets.vocabulary, origin, (), baskets, is_ordered=True)
        held = found._recount(baskets, run) if counts is None else {"count": counts}
        return replace(found, counts=held)._assessed()

    def _recount(self, data: Baskets, run: Run) -> dict[str, Array]:
        labels = {name: self.counts[name] for name in self.origin.labels}
        return {"count": self._count_in(data, run, "pattern")} | labels

    def _read(self, data: Any) -> Baskets:
        if isinstance(data, Baskets) or not self.vocabulary.are_conditions:
            return super()._read(data)
        # The cells that no pattern covers count too.
        return read_like(data, self.vocabulary).as_baskets(self.vocabulary)


def ragged_of(sets: list[Array]) -> Ragged:
    """Join itemsets that were found one by one."""
    return Ragged.from_lengths([*map(len, sets)], np.concatenate([np.empty(0, np.int32), *sets]))


def canonical_order(sets: Ragged) -> Array:
    """Return the positions of itemsets, the smallest first, and then as in a dictionary."""
    return np.lexsort([sets.ranks(), sets.lengths])


def canonical_first(sets: Ragged, scores: Array) -> Ragged:
    """Return the itemset with the best score. Rounding does not decide a tie."""
    tied = sets.take(np.flatnonzero(scores > scores.max() - TOLERANCE))
    return tied.take(canonical_order(tied)[:1])


def ones_of(rows: Ragged, width: int, dtype: type = np.int64) -> Any:
    """Return lists of columns as a sparse matrix of ones."""
    from scipy.sparse import csr_array

    ones: Array = np.ones(len(rows.values), dtype)
    return csr_array((ones, rows.values, rows.offsets), shape=(len(rows), width), copy=True)
