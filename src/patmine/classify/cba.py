"""A list of rules, of which the first that matches decides."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from patmine.classify.base import Reasons
from patmine.classify.matching import class_counts, first_matches, rows_of
from patmine.classify.mined import MinedClassifier, named
from patmine.contrast.claims import claims
from patmine.contrast.groups import Groups
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.options import fraction
from patmine.data.table import Table


@dataclass(eq=False, repr=False, kw_only=True)
class CBA(MinedClassifier):
    """Classification based on associations (Liu, Hsu and Ma 1998).

    `patterns_` is the list, in order. A row's probabilities are the classes' shares of the training
    rows that its rule matches. `MinedClassifier` describes the other parameters.

    Parameters
    ----------
    min_confidence
        The least share of a rule's rows that are of its class.

    Attributes
    ----------
    default_class_
        That of the rows which match no rule.
    """

    min_confidence: float = 0.5
    min_growth: float | None = None

    _exact_query: ClassVar[dict[str, Any]] = {
        "kind": "subgroup",
        **dict.fromkeys(["top", "alpha", "diverse"]),
    }

    def _query(self) -> dict[str, Any]:
        least = fraction("min_confidence", self.min_confidence, allow_zero=True)
        return super()._query() | {"where": f"confidence >= {least!r}"}

    def _weigh(self, found: Contrasts, groups: Groups) -> Contrasts:
        found = found.take(found.order(["confidence", "count_target"], canonical=True))
        classes = found.counts["class"]
        taken = claims(rows_of(groups, found), found.parts["pattern"], classes, takes_all=True)
        kept = np.flatnonzero(taken.any(axis=1))
        left = groups.sizes - np.vstack([0 * groups.sizes, taken[kept]]).cumsum(axis=0)
        right = np.append(0, taken[kept, classes[kept]]).cumsum() + left.max(axis=1)
        length = int(right.argmax())
        rules = found[kept[:length]].sort(["confidence", "count_target"])
        counts, own = class_counts(rules, groups) * 1.0, (np.arange(length), rules.counts["class"])
        # A rule of low confidence must still win for its own class.
        counts[own] = 0
        counts[own] = np.maximum(rules.counts["count_target"], counts.max(axis=1) + 0.5)
        self._counts = np.vstack([counts, left[length]])
        self.default_class_ = self.classes_[np.lexsort([-groups.sizes, -left[length]])[0]]
        return rules

    def _scores(self, table: Table) -> Array:
        scores: Array = self._counts[first_matches(self.patterns_, table, None, 1)[:, 0]]
        return scores

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        firsts = first_matches(self.patterns_, table, None, 1)
        # Weights or costs may overrule the rule, which is then no reason.
        firsts[np.append(self.patterns_.counts["class"], -1)[firsts[:, 0]] != classes] = -1
        return named(self.patterns_, firsts, self.patterns_.column("confidence"))
