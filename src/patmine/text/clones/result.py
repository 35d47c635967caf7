"""The results of `find_clones`, whose items are places such as ``shop.py:12-30``."""

from typing import Any, Self

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.text import printable
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.text.clones.source import Code, read_code

_MOST_PLACES_SHOWN = 6


class InCode(Patterns):
    """Patterns that are lists of places. The rows are statements, whose ids are ``file:line``."""

    part_names = ("pattern",)
    _row_noun = "statement"

    def places(self, index: int) -> list[str]:
        """Return the places of one pattern."""
        return self.vocabulary.names.gather(self._one(index).parts["pattern"].values).to_list()

    def evaluate(self, data: Any) -> Self:
        """Refuse, since a place means nothing in other code."""
        raise OptionError("Places belong to the code they are in. Run `find_clones` on the other.")

    def _read(self, data: Any) -> Code:
        return read_code(data)

    def _covers(self, data: Code, run: Run) -> Ragged:
        starts, ends = (
            data.files.astype(np.int64) << 32 | n for n in (data.first_lines, data.last_lines)
        )
        rows = []
        for index in range(len(self)):
            own: set[int] = set()
            for file, first, last in map(data.located, self.places(index)):
                stop = np.searchsorted(starts, file << 32 | last, "right")
                own.update(range(np.searchsorted(ends, file << 32 | first), stop))
            rows.append(sorted(own))
        return Ragged.from_lists(rows, np.int32)

    def _compute(self, fact: Fact) -> Array:
        raise OptionError(f"These {self.name} were saved without {fact.label}.")


class Clones(InCode):
    """Blocks of code, each with the places of its copies. `count` is their number."""

    name = "clones"
    count_names = ("count", "tokens", "statements")
    fact_names = frozenset({*count_names, "rows", "size"})
    ranking = ("tokens", "count")
    view_names = ("source", "bars")

    @property
    def _noun(self) -> str:
        return "copied block"

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        best = self.head(count)
        lists = map(best.places, range(len(best)))
        texts = [
            ", ".join(map(printable, places[:_MOST_PLACES_SHOWN]))
            + ", ..." * (len(places) > _MOST_PLACES_SHOWN)
            for places in lists
        ]
        return [("", best.to_text().with_columns(pattern=pl.Series(texts)), len(self))]


class MissedRenames(InCode):
    """Lines at which a `name` stayed, though it is `new_name` in the rest of the `copy`.

    `count` is of the name's uses in the `original`.
    """

    name = "missed-renames"
    count_names = ("count", "unchanged", "suspicion")
    fact_names = frozenset({*count_names, "rows", "size"})
    counts_rows = False
    ranking = ("suspicion",)
    view_names = ("source", "bars")

    @property
    def _noun(self) -> str:
        return "suspect name"

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        frame = self.head(count).to_text().drop("copy", "unchanged")
        return [("", frame.with_columns(pl.col("pattern").str.slice(1).str.head(-1)), len(self))]
