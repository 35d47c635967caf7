"""The result of contrasting sequences."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from patmine.contrast.findings import Findings
from patmine.contrast.groups import Groups, check_has_rows, grouped
from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.io.sequences import read_sequences
from patmine.measures.expression import Fact
from patmine.query.significance import Correction
from patmine.sequences.contrast.locations import LOCATION_FACTS, location_facts
from patmine.sequences.ground import COUNT
from patmine.sequences.result import SEQUENCE_FACTS, SequencePatterns
from patmine.sequences.scan import tallies_of


@dataclass(frozen=True, eq=False, repr=False)
class SequenceContrasts(Findings, SequencePatterns):
    """Sequential patterns that set a `class` apart, with their counts, rates and p-values.

    Attributes
    ----------
    codes
        The class of each sequence of `data`.
    """

    codes: Array | None = None
    correction: Correction | None = None

    name: ClassVar[str] = "sequence-contrasts"
    part_names: ClassVar[tuple[str, ...]] = ("pattern",)
    fact_names: ClassVar[frozenset[str]] = SEQUENCE_FACTS.union(
        Findings.count_names, LOCATION_FACTS, ["p_adjusted", "significance_level"]
    )

    def evaluate(self, data: Any, *, target: Any = None) -> Self:
        """Test the same patterns on other sequences. The present measures stay, as ``mined_*``.

        `p_adjusted` then allows only for the patterns in this result, which were chosen beforehand.
        `target` is as for `mine_sequences`, and by default the column that was mined.
        """
        if target is None and not isinstance(data, Sequences):
            outcome = self.query.get("before")
            given = {"before": outcome} if outcome else {"target": self.query.get("target")}
            data = read_sequences(data, ignore_case=self.vocabulary.habits.ignore_case, **given)
        groups = groups_of(read_sequences(data, target=target), self.origin.labels["class"])
        check_has_rows(groups)
        own: Any = groups.data
        classes, patterns, ground = self.counts["class"], self.parts["pattern"], self._ground(own)
        tallies = np.zeros(len(self), np.int64)
        for code in np.unique(classes):
            places, run = np.flatnonzero(classes == code), Run(progress=False)
            tallies[places] = tallies_of(ground, patterns.take(places), run, groups.codes == code)
        counts = {"class": classes, "count": tallies & COUNT, "count_target": tallies >> 32}
        counts["count_other"] = counts["count"] - counts["count_target"]
        counts |= {
            "rows_target": groups.sizes[classes],
            "rows_other": len(own) - groups.sizes[classes],
        }
        remarks = [self.limits.in_words(), *groups.notes]
        found = replace(
            self,
            counts=counts,
            origin=replace(
                self.origin, n_rows=len(own), evaluated=True, remarks=remarks, n_tests=len(self)
            ),
            measures=(),
            data=own,
            earlier=self.earlier or {f"mined_{name}": self.column(name) for name in self.measures},
            codes=groups.codes,
            correction=Correction.flat(len(self)),
        )
        for name in self.measures:
            with suppress(OptionError):
                found = found.with_measures(name)
        return found

    @property
    def _noun(self) -> str:
        kind = self.query["kind"]
        return {"subgroup": "subgroup", "covering": "covering rule"}.get(kind, f"{kind} pattern")

    def _compute(self, fact: Fact) -> Array:
        if fact.name not in (*LOCATION_FACTS, "p_adjusted", "significance_level"):
            return super()._compute(fact)
        if self.correction is None or self.codes is None:
            raise OptionError("This result does not hold its data. Use `evaluate` first.")
        patterns = self.parts["pattern"]
        if fact.name == "p_adjusted":
            return self.correction.adjusted(self.column("p_value"), patterns.lengths)
        if fact.name == "significance_level":
            return self.correction.levels(self.query.get("alpha", 1.0), patterns.lengths)
        by_time, classes = self.query["kind"] == "time-distribution", self.counts["class"]
        return location_facts(self._ground(self.data), patterns, classes, self.codes, by_time)[
            fact.name
        ]


def groups_of(data: Sequences, known: list[Any] | None = None) -> Groups:
    """Set aside the sequences with no class, and number the classes after any `known` ones."""
    if data.classes is None:
        raise OptionError(
            "The sequences have no classes. Give them in `target=`, or make them with `before=`."
        )
    return grouped(data, data.target, data.classes, False, known)
