"""The items of a data set, and the small integers that stand for them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.ragged import Ragged
from patmine.core.run import by_chunks
from patmine.core.spelling import Speller
from patmine.core.text import item_texts
from patmine.data.conditions import Condition, Habits, interval_text, parse_pattern

UNKNOWN = -1
_NO_HABITS = Habits()
_ALWAYS_SELF_CODED = 1 << 12


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct integers or texts in rising order. An item's code is its position.

    Attributes
    ----------
    labelled
        If the names are labels, the user's own code behind each, as text.
    are_conditions
        Whether each name is the text of a condition on a table, or of an interval.
    habits
        How that table was read.
    ancestors
        Under a taxonomy, the codes above each item.
    """

    names: pl.Series
    labelled: pl.Series | None = None
    are_conditions: bool = False
    habits: Habits = _NO_HABITS
    ancestors: Ragged | None = None

    @classmethod
    def of(cls, items: pl.Series) -> Vocabulary:
        """Make the vocabulary of some items, without nulls.

        Small whole numbers are their own codes, so results need no translating. The numbers in
        between then have codes too, and a count of 0.
        """
        names = items.unique().sort().rename("item")
        if not names.dtype.is_integer():
            return cls(names)
        least, most = (int(names[0]), int(names[-1])) if len(names) else (0, -1)
        if least >= 0 and most < max(_ALWAYS_SELF_CODED, 2 * len(names)):
            names = pl.int_range(most + 1, eager=True).rename("item")
        return cls(names.cast(pl.Int64))

    @classmethod
    def of_conditions(
        cls, items: Iterable[tuple[Condition, ...]], habits: Habits = _NO_HABITS
    ) -> Vocabulary:
        """Make the vocabulary of items that are each a condition, or an interval's two."""
        by_text = {item[0].text if len(item) == 1 else interval_text(*item): item for item in items}
        texts = sorted(by_text)
        vocabulary = cls(pl.Series("item", texts, pl.String), are_conditions=True, habits=habits)
        vocabulary.__dict__["conditions"] = [by_text[text] for text in texts]  # spares the parsing
        return vocabulary

    @cached_property
    def conditions(self) -> list[tuple[Condition, ...]]:
        """For each code, the conditions that it stands for."""
        return [parse_pattern(text) for text in self.names]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def is_text(self) -> bool:
        """Whether the items are texts, not integers."""
        return self.names.dtype == pl.String

    @property
    def is_self_coded(self) -> bool:
        """Whether each item is its own code."""
        names = self.names
        return not self.is_text and (not len(names) or (names[0], names[-1]) == (0, len(names) - 1))

    @property
    def code_type(self) -> type:
        """The narrowest dtype for the codes, which is also the one in a Polars `Enum`."""
        return np.uint8 if len(self) < 1 << 8 else np.uint16 if len(self) < 1 << 16 else np.uint32

    @property
    def decoded_item_bytes(self) -> int:
        """The memory that `decode` adds for each item."""
        return 0 if self.is_text or self.is_self_coded else self._numbers.itemsize

    def codes_of(self, items: pl.Series) -> Int32s:
        """Return the code of each item, or `UNKNOWN`. The integer 7 matches the text "7"."""
        if self.is_text:
            codes = items.cast(pl.String).cast(self._enum, strict=False).to_physical()
            return int32s(codes.cast(pl.Int32).fill_null(UNKNOWN).to_numpy())
        numbers = items if items.dtype.is_integer() else exact_integers(items.cast(pl.String))
        if self.is_self_coded:
            codes = numbers.cast(pl.Int32, strict=False)
            codes = codes.set(~codes.is_between(0, len(self) - 1).fill_null(False), None)
        else:
            codes = numbers.replace_strict(self.names, np.arange(len(self)), default=None)
        return int32s(codes.cast(pl.Int32).fill_null(UNKNOWN).to_numpy())

    def decode(self, codes: Ragged) -> pl.Series:
        """Return rows of codes as a Polars column of lists of items."""
        if self.is_text:
            return codes.to_series().list.eval(pl.element().cat.to(self._enum))
        if not self.is_self_coded:
            values = codes.values
            items = by_chunks(lambda chunk: self._numbers.take(values[chunk]), len(values))
            codes = codes.with_values(items)
        return codes.to_series()

    def spell(self, codes: Ragged) -> pl.Series:
        """Return each row of codes as one text, like ``{jam, "salt, coarse"}``."""
        if not self.are_conditions:
            return self._speller.spell(codes)
        codes, intervals = self._with_intervals(codes)
        return Speller(pl.concat([self.names, intervals]), "{", ", ", "}").spell(codes)

    def _with_intervals(self, codes: Ragged) -> tuple[Ragged, pl.Series]:
        """Give a new code to each ``<`` with its ``>=``, which follows it in a sorted row."""
        below, above = self._sides
        values = codes.values.astype(np.int32)
        opens = np.append(below[values[:-1]] == above[values[1:]], False)
        opens[codes.offsets - 1] = False
        first = np.flatnonzero(opens)
        pairs = values[first].astype(np.int64) * len(self) + values[first + 1]
        distinct = pl.Series(pairs).unique().sort().to_numpy()
        values[first] = len(self) + np.searchsorted(distinct, pairs)
        texts = [
            interval_text(*self.conditions[low], *self.conditions[high])
            for high, low in zip(*np.divmod(distinct, len(self) or 1), strict=True)
        ]
        offsets = codes.offsets - np.searchsorted(first, codes.offsets)
        return Ragged(offsets, np.delete(values, first + 1)), pl.Series("item", texts, pl.String)

    @cached_property
    def _sides(self) -> Array:
        """The number of each code's column if it is a ``<``, and again if it is a ``>=``."""
        sides = np.repeat(int32s([[-1], [-2]]), len(self), axis=1)
        numbers: dict[str, int] = {}
        for code, (condition, *other) in enumerate(self.conditions):
            if condition.operator in ("<", ">=") and not (other or condition.plus):
                number = numbers.setdefault(condition.column, len(numbers))
                sides[int(condition.operator == ">="), code] = number
        return sides

    @cached_property
    def _speller(self) -> Speller:
        return Speller(item_texts(self.names), "{", ", ", "}")

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(self.names)

    @cached_property
    def _numbers(self) -> Array:
        numbers = self.names.to_numpy()
        narrow = numbers.astype(np.int32)
        return narrow if np.array_equal(narrow, numbers) else numbers


def exact_integers(texts: pl.Series) -> pl.Series:
    """Parse the texts that are integers as Python prints them. Others, like ``007``, are null."""
    numbers = texts.cast(pl.Int64, strict=False)
    return numbers.set((numbers.cast(pl.String) != texts).fill_null(False), None)
