"""Results that hold lists of numbers beside each pattern."""

from collections.abc import Callable
from typing import Any, ClassVar

import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.text import cell_texts
from patmine.data.clock import in_words
from patmine.data.vocabulary import Vocabulary
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin


class Annotated(Patterns):
    """Patterns whose `parts` also hold lists of floats, such as a time for each step."""

    part_names = ("pattern",)
    count_names: ClassVar[tuple[str, ...]] = ("count",)
    is_flat = False
    list_names: ClassVar[tuple[str, ...]]

    @classmethod
    def encoded(
        cls,
        frame: pl.DataFrame,
        codes: Callable[[pl.Series], Ragged],
        vocabulary: Vocabulary,
        origin: Origin,
    ) -> dict[str, Ragged]:
        """Undo `decoded`. `codes` encodes lists of items."""
        lists = {name: Ragged.from_series(frame[name]) for name in cls.list_names}
        return {"pattern": codes(frame["pattern"])} | lists

    def decoded(self) -> list[pl.Series]:
        """Return the patterns, and then their lists."""
        lists = (self.parts[name].to_series().rename(name) for name in self.list_names)
        return [self.vocabulary.decode(self.parts["pattern"]).rename("pattern"), *lists]

    def fact(self, fact: Fact, rows: slice) -> Any:
        """Return a fact that is held. The lists add nothing to a pattern's size."""
        if fact.name == "size":
            return self.parts["pattern"].lengths_of(rows)
        return super().fact(fact, rows)

    def in_spmf(self, part: Ragged) -> Ragged:
        """Refuse, since the lists would be lost."""
        raise OptionError(f"SPMF's format has no place for {self.name}. Choose CSV or Parquet.")

    def to_text(self) -> pl.DataFrame:
        """Return a row for each pattern, with its items and each of its lists as one text."""
        lists = {name: self._spelt(name, _to_six_places) for name in self.list_names}
        columns = {"pattern": self._pattern_texts()} | lists | self.labels(cell_texts)
        return pl.DataFrame(columns | self.numbers())

    def to_brief(self) -> pl.DataFrame:
        """Return `to_text` with only the lists that people read, and those rounded."""
        spellings = self._shown_lists()
        lists = {name: self._spelt(name, spell) for name, spell in spellings.items()}
        return self.to_text().drop({*self.list_names} - spellings.keys()).with_columns(**lists)

    def spell_time(self, length: float) -> str:
        """Write a length of time, with its unit if the data had one."""
        return in_words(length) if self.origin.reading["has_real_times"] else f"{length:g}"

    def _pattern_texts(self) -> pl.Series:
        return self.vocabulary.spell(self.parts["pattern"])

    def _shown_lists(self) -> dict[str, Callable[[float], str]]:
        """Return the lists that a table for people has, and how to write their numbers."""
        return {}

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        return [("", self.head(count).to_brief(), len(self))]

    def _compute(self, fact: Fact) -> Array:
        raise OptionError(f"These {self.name} were saved without {fact.label}.")

    def _spelt(self, name: str, spell: Callable[[float], str]) -> pl.Series:
        """Write each row of one of the lists in brackets."""
        part = self.parts[name]
        rows = (", ".join(map(spell, part.row(i).tolist())) for i in range(len(self)))
        return pl.Series([f"[{row}]" for row in rows], dtype=pl.String)


def _to_six_places(number: float) -> str:
    return f"{round(number, 6):.15g}" if abs(number) >= 0.1 else f"{number:.6g}"
