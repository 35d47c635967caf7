"""What the contrasts of every pattern language share: their columns, tables and sentences."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from patmine.contrast import wording
from patmine.contrast.groups import PERIODS
from patmine.patterns.base import Patterns


class Findings(Patterns):
    """Patterns that each set a `class` apart."""

    count_names: ClassVar[tuple[str, ...]] = (
        "count",
        "count_target",
        "count_other",
        "rows_target",
        "rows_other",
    )
    ranking: ClassVar[tuple[str, ...]] = ("wracc",)
    _unremarkable: ClassVar[dict[str, Any]] = {
        "min_size": 1,
        "min_count": 1,
        "correction": "bonferroni",
    }

    @classmethod
    def columns(cls, ranked: list[str]) -> tuple[str, ...]:
        """Name the measures to show, around those that rank."""
        rates = ["confidence", "confidence_low", "confidence_high", "base_rate"]
        first = ["count", "count_target", "count_other", *ranked, "growth_rate"]
        return tuple(dict.fromkeys([*first, "p_value", "p_adjusted", *rates]))

    @property
    def n_tests(self) -> float | None:
        """The number of tests that `p_adjusted` allows for."""
        return self.origin.n_tests

    def findings(self) -> list[str]:
        """Say each pattern in a sentence, to paste into a report."""
        return [
            wording.finding(row, self._subject(row), self._row_noun, self.origin.evaluated)
            for row in self._described(self)
        ]

    def class_in_words(self, code: int) -> str:
        """Name one class, like ``left = yes``."""
        names = self.origin.labels["class"]
        if names == PERIODS:
            return f"more common {names[code]}"
        if "target_mean" in self.fact_names:
            return f"{names[code]} {self._subject({'target_mean': None})}"
        return self._subject({"class": names[code]})

    def head(self, count: int = 20) -> Self:
        """Return the patterns that are shown: so many of each class."""
        parts = [Patterns.head(part, count) for part in self._by_class()] or [self]
        found = self.concatenate(parts)
        return replace(
            found,
            origin=replace(self.origin, selected=self.origin.selected or len(found) < len(self)),
        )

    def _by_class(self) -> Iterator[Self]:
        for code in np.unique(self.counts["class"]):
            yield self.take(np.flatnonzero(self.counts["class"] == code))

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        tables = []
        for part in self._by_class():
            rows = self._described(Patterns.head(part, count) if count else part.take(slice(1)))
            standard = self.columns([])
            extra = [name for name in self.measures if name not in standard]
            frame = pl.DataFrame([wording.table_row(row, extra) for row in rows]).head(count)
            title = wording.title(rows[0], self._subject(rows[0]), self._row_noun)
            tables.append((title, frame, len(part)))
        return tables

    def _described(self, patterns: Self) -> list[dict[str, Any]]:
        rows = patterns.with_measures(*self.count_names).to_text().to_dicts()
        is_change = self.origin.labels["class"] == PERIODS
        return [
            row | {"class": name, "is_change": is_change}
            for row, name in zip(rows, patterns.labels()["class"], strict=True)
        ]

    def _subject(self, row: dict[str, Any]) -> str:
        return wording.subject(self.query.get("target"), row)
