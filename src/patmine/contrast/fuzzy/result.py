"""The result of mining contrasts with linguistic labels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from patmine.contrast.facts import CLASS_FACTS
from patmine.contrast.fuzzy.labels import degrees_of
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.run import Run
from patmine.io.table import read_like
from patmine.measures.expression import Fact

_DEGREES = ("degree_target", "degree_other")


class FuzzyContrasts(Contrasts):
    """Patterns such as ``age is high``, which a row fits to a degree.

    The counts are of the rows whose degree is above 0.
    """

    name = "fuzzy-contrasts"
    fact_names = CLASS_FACTS | {*_DEGREES}

    @classmethod
    def columns(cls, ranked: list[str]) -> tuple[str, ...]:
        """Name the measures to show, around those that rank."""
        return tuple(dict.fromkeys([*super().columns(ranked), *_DEGREES, "fuzzy_growth_rate"]))

    def degrees(self, data: Any = None) -> Array:
        """Return a matrix, of the rows by the patterns, of degrees from 0 to 1."""
        if data is None and self.data is None:
            raise OptionError("A saved result does not hold its data. Pass it as `data=`.")
        table = read_like(self.data if data is None else data, self.vocabulary)
        Run(advice="Take fewer patterns or fewer rows.").check_room(8 * len(table) * len(self))
        return np.fromiter(self.each_degrees(table), (float, len(table)), len(self)).T

    def each_degrees(self, table: Any) -> Iterator[Array]:
        """Yield the columns of `degrees`, for a `Table`."""
        conjunction = self.query["conjunction"]
        return degrees_of(self.parts["pattern"], self.vocabulary, table, conjunction)

    def _compute(self, fact: Fact) -> Array:
        if fact.name not in _DEGREES or self.counter is None:
            return super()._compute(fact)
        groups, classes = self.counter.rows.groups, self.counts["class"].tolist()
        is_own = fact.name == "degree_target"
        masks = {code: ((groups.codes == code) == is_own).astype(float) for code in set(classes)}
        pairs = zip(self.each_degrees(groups.data), classes, strict=True)
        return np.array([np.einsum("i,i", degrees, masks[code]) for degrees, code in pairs], float)
