"""The result of contrasting sequences."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from patmine.contrast.groups import Groups, grouped
from patmine.contrast.hunts import TEST_FACTS, HuntedContrasts
from patmine.core.arrays import Array, Int64s
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.io.sequences import read_sequences, read_sequences_like
from patmine.measures.expression import Fact
from patmine.sequences.contrast.locations import LOCATION_FACTS, location_facts
from patmine.sequences.result import SEQUENCE_FACTS, SequencePatterns
from patmine.sequences.scan import tallies_of


@dataclass(frozen=True, eq=False, repr=False)
class SequenceContrasts(HuntedContrasts, SequencePatterns):
    """Sequential patterns that set a `class` apart, with their counts, rates and p-values."""

    name: ClassVar[str] = "sequence-contrasts"
    view_names: ClassVar[tuple[str, ...]] = ("rates", "flow", "roc", "overlap")
    fact_names: ClassVar[frozenset[str]] = SEQUENCE_FACTS.union(
        HuntedContrasts.count_names, LOCATION_FACTS, TEST_FACTS
    )

    def evaluate(self, data: Any, *, target: Any = None) -> Self:
        """Test the same patterns on other sequences. The present measures stay, as ``mined_*``.

        `p_adjusted` then allows only for the patterns in this result, which were chosen beforehand.
        `target` is as for `mine_sequences`, and by default what gave the classes before.
        """
        data = read_sequences_like(data, self.origin.reading, with_classes=target is None)
        known = self.origin.labels["class"]
        return self._evaluated(groups_of(read_sequences(data, target=target), known))

    def _tallies(self, patterns: Ragged, data: Sequences, in_target: Array) -> Int64s:
        return tallies_of(self._ground(data), patterns, Run(progress=False), in_target)

    @property
    def _noun(self) -> str:
        kind = self.query["kind"]
        return {"subgroup": "subgroup", "covering": "covering rule"}.get(kind, f"{kind} pattern")

    def _compute(self, fact: Fact) -> Array:
        if fact.name not in LOCATION_FACTS:
            return super()._compute(fact)
        (_, codes), patterns = self._held(), self.parts["pattern"]
        by_time, classes = self.query["kind"] == "time-distribution", self.counts["class"]
        return location_facts(self._ground(self.data), patterns, classes, codes, by_time)[fact.name]


def groups_of(data: Sequences, known: list[Any] | None = None) -> Groups:
    """Set aside the sequences with no class, and number the classes after any `known` ones."""
    if data.classes is None:
        raise OptionError(
            "The sequences have no classes. Give them in `target=`, or make them with `before=`."
        )
    return grouped(data, data.target, data.classes, False, known)
