"""Results that hold lists of numbers beside each pattern."""

from collections.abc import Callable
from typing import Any, ClassVar

import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.text import cell_texts
from patmine.data.vocabulary import Vocabulary
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin


class Annotated(Patterns):
    """Patterns whose `parts` also hold lists of floats, such as a time for each step."""

    part_names = ("pattern",)
    count_names = ("count",)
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
        return pl.DataFrame(self._texts() | self.labels(cell_texts) | self.numbers())

    def _texts(self) -> dict[str, pl.Series]:
        return {"pattern": self.vocabulary.spell(self.parts["pattern"])}

    def _compute(self, fact: Fact) -> Array:
        raise OptionError(f"These {self.name} were saved without {fact.label}.")

    def _spelt(self, name: str, spell: Callable[[float], str]) -> pl.Series:
        """Write each row of one of the lists in brackets."""
        part = self.parts[name]
        rows = (", ".join(map(spell, part.row(i).tolist())) for i in range(len(self)))
        return pl.Series([f"[{row}]" for row in rows], dtype=pl.String)
