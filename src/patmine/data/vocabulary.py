"""The items of a data set, and the small integers that stand for them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.ragged import Ragged
from patmine.core.run import by_chunks
from patmine.core.spelling import Speller
from patmine.core.text import item_texts

UNKNOWN = -1
_ALWAYS_SELF_CODED = 1 << 12


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct integers or texts in rising order. An item's code is its position.

    Attributes
    ----------
    labelled
        If the names are labels, the user's own code behind each, as text.
    """

    names: pl.Series
    labelled: pl.Series | None = None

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
        return self._speller.spell(codes)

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
