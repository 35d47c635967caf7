"""The target rows and the other rows, in one vocabulary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.contrast.families import chosen, renamed
from patmine.contrast.groups import read_alike
from patmine.core.errors import InputError, OptionError
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.stacking import joined_items, stacked_baskets
from patmine.data.table import Table
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.baskets import read_baskets
from patmine.io.table import read_like
from patmine.itemsets.subsets import as_baskets


@dataclass(frozen=True)
class Sides:
    """Two groups of baskets, each basket with rising codes.

    Attributes
    ----------
    table
        If the items are conditions, the rows that they were chosen on.
    """

    target: Baskets
    other: Baskets
    table: Table | None = None

    @classmethod
    def read(cls, target: Any, other: Any) -> Sides:
        """Read both groups. Items are spelt as in the first."""
        if isinstance(target, Table) or isinstance(other, Table):
            return cls._of_tables(*read_alike(target, other))
        first = read_baskets(target)
        return cls._divided(stacked_baskets([first, read_baskets(other)]), len(first))

    @classmethod
    def _of_tables(cls, target: Table, other: Table) -> Sides:
        # Cut apart, the same number would be a different item on each side.
        table = Table.stacked([target, other])
        return cls._divided(table.to_baskets(), len(target), table)

    @classmethod
    def _divided(cls, both: Baskets, n_target: int, table: Table | None = None) -> Sides:
        halves = slice(n_target), slice(n_target, None)
        first, second = (as_baskets(both.rows.take(half), both.vocabulary) for half in halves)
        return cls(first, second, table)

    def __iter__(self) -> Iterator[Baskets]:
        return iter((self.target, self.other))

    @property
    def vocabulary(self) -> Vocabulary:
        """The items of both groups."""
        return self.target.vocabulary

    def read_more(self, data: Any) -> Baskets:
        """Read further rows. Those of a table keep its columns and cuts, and may add values."""
        if self.table is None:
            if isinstance(data, Table):
                raise OptionError("This border is of baskets, so it takes no rows of a table.")
            return read_baskets(data)
        both = Table.stacked([self.table, read_like(data, self.vocabulary)])
        items, habits = self.vocabulary.conditions, self.vocabulary.habits
        columns = {item[0].column for item in items}
        cut = {item[0].column for item in items if item[0].operator in ("<", ">=")}
        tests = {(name, "is missing") for name in columns} | {(name, "=") for name in columns - cut}
        more = [(c,) for c in both.language().conditions if (c.column, c.operator) in tests]
        new = both.take(np.arange(len(self.table), len(both)))
        return new.as_baskets(Vocabulary.of_conditions([*items, *more], habits))

    def with_side(self, name: str, rows: Ragged) -> Sides:
        """Return these sides with different rows on one."""
        side: dict[str, Any] = {name: as_baskets(rows, self.vocabulary)}
        return replace(self, **side)

    def widened(self, new: Baskets) -> Sides:
        """Return the same rows, in a vocabulary that also has the items of `new`."""
        # An item that no row holds now stays, since it may be a bin of the table.
        every = replace(self.target, item_counts=np.ones_like(self.target.item_counts))
        vocabulary, (codes, _) = joined_items([every, new])
        target, other = (as_baskets(renamed(side.rows, codes), vocabulary) for side in self)
        return Sides(target, other, self.table)

    def coded(self, new: Baskets) -> Ragged:
        """Put rows in the codes here. Items that are not here are `UNKNOWN`."""
        codes = self.target.translate(new.vocabulary)
        codes = np.where(codes == UNKNOWN, self.target.match(new.vocabulary.names), codes)
        # Two spellings may be one item here.
        return Ragged.from_series(renamed(new.rows, codes).to_series().list.unique().list.sort())

    def check_has_rows(self) -> None:
        """Refuse a side with no rows, from which nothing differs."""
        for name, side in zip(("target", "other"), self, strict=True):
            if not len(side):
                raise InputError(f"That leaves no {name} rows. A contrast needs some on each side.")


def lacking(side: Baskets, rows: Ragged, name: str) -> Ragged:
    """Take from a side one equal row for each of `rows`."""
    wanted = list(map(tuple, rows.to_series().to_list()))
    left, stays = Counter(wanted), np.ones(len(side), bool)
    for place, row in enumerate(map(tuple, side.rows.to_series().to_list())):
        if left[row]:
            left[row] -= 1
            stays[place] = False
    for place, row in enumerate(wanted):
        if left[row]:
            raise InputError(
                f"Row {place} of those to delete is not among the {name} rows, or not so often."
            )
    return chosen(side.rows, stays)
