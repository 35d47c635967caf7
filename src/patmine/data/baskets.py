"""Baskets of items, encoded."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.decimals import Decimals
from patmine.core.errors import OptionError, counted, near_matches, quoted
from patmine.core.kernel import kernel
from patmine.core.pointers import at
from patmine.core.ragged import Ragged
from patmine.data.profile import Profile
from patmine.data.vocabulary import UNKNOWN, Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Sets of items, as `read_baskets` returns them.

    Attributes
    ----------
    rows
        The distinct item codes of each basket.
    item_counts
        For each code, the baskets that hold it.
    keys
        The user's own id of each basket, if it has one.
    notes
        How the data was read, and what was set aside.
    utilities
        What each item brings in each basket, in the order of ``rows.values``.
    weights
        The weight of each basket, which is not negative.
    classes
        The class of each basket, as integers or text, with no nulls.
    """

    rows: Ragged
    vocabulary: Vocabulary
    item_counts: Int64s
    keys: pl.Series | None = None
    notes: tuple[str, ...] = ()
    utilities: Decimals | None = None
    weights: Decimals | None = None
    classes: pl.Series | None = None
    noun: str = "basket"  # for messages

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])

    @property
    def summary(self) -> str:
        """The size, in words."""
        items = int(np.count_nonzero(self.item_counts))
        return f"{counted(len(self), 'basket')}, {counted(items, 'item')}"

    @property
    def ignore_case(self) -> bool:
        """Whether spellings that differ only in letter case are one item."""
        return self.vocabulary.habits.ignore_case and not self.vocabulary.are_conditions

    @property
    def items(self) -> pl.Series:
        """The items that occur, in rising order."""
        return self.vocabulary.names.filter(self.item_counts > 0)

    @property
    def ids(self) -> pl.Series:
        """The key of each basket, or else its position from 0."""
        return pl.int_range(len(self), eager=True).rename("row") if self.keys is None else self.keys

    @cached_property
    def longest(self) -> int:
        """The size of the largest basket."""
        return int(self.rows.lengths.max(initial=0))

    @cached_property
    def occurrences(self) -> Ragged:
        """For each code, the positions of the baskets that hold it."""
        from scipy.sparse import csr_array

        rows = (np.ones(len(self.rows.values), bool), self.rows.values, self.rows.offsets)
        columns = csr_array(rows, shape=(len(self), len(self.vocabulary))).tocsc()
        return Ragged(int64s(columns.indptr), int32s(columns.indices))

    def row_totals(self, by_code: Array, by_entry: Int64s | None = None) -> Int64s:
        """Add up each basket's items' whole numbers, each times its entry's if those are given."""
        totals = np.empty(len(self), np.int64)
        factors = np.empty(0, np.int64) if by_entry is None else by_entry
        _add_by_row(*self.rows.for_kernel(), int64s(by_code), factors, totals)
        return totals

    def item_totals(self, by_row: Int64s) -> Int64s:
        """For each code, add up the whole numbers of the baskets that hold it."""
        totals = np.zeros(len(self.vocabulary), np.int64)
        _add_by_item(*self.rows.for_kernel(), by_row, totals)
        return totals

    def take(self, rows: Array) -> Baskets:
        """Select baskets by position. They keep their ids."""
        taken, utilities, weights = self.rows.take(rows), self.utilities, self.weights
        if utilities is not None:
            utilities = utilities._replace(
                units=self.rows.with_values(utilities.units).take(rows).values
            )
        return replace(
            self,
            rows=taken,
            item_counts=np.bincount(taken.values, minlength=len(self.vocabulary)),
            keys=self.ids.gather(rows),
            utilities=utilities,
            weights=weights and weights._replace(units=weights.units[rows]),
            classes=None if self.classes is None else self.classes.gather(rows),
        )

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each basket: its id and its `items`."""
        codes = self.rows.with_values(self.rows.values.astype(self.vocabulary.code_type))
        ids = self.ids.rename("basket") if self.ids.name == "items" else self.ids
        return pl.DataFrame([ids, self.vocabulary.decode(codes).rename("items")])

    def profile(self) -> Profile:
        """Describe the baskets, and the thresholds that are worth trying."""
        return Profile.of(self.rows.lengths, self.vocabulary.names, self.item_counts, self.notes)

    def match(self, items: pl.Series) -> Array:
        """Return the code here of each item, or `UNKNOWN`."""
        if not (self.ignore_case and self.vocabulary.is_text):
            return self.vocabulary.codes_of(items)
        folded = self.vocabulary.names.str.to_lowercase()
        wanted = items.cast(pl.String).str.to_lowercase()
        return wanted.replace_strict(folded, np.arange(len(folded)), default=UNKNOWN).to_numpy()

    def translate(self, other: Vocabulary) -> Array:
        """Return the code here of each item of other data, or `UNKNOWN`.

        Labels drift between files, so labelled items match by the user's own codes.
        """
        own, theirs = self.vocabulary.labelled, other.labelled
        if own is None:
            by_code = self.match(other.names if theirs is None else theirs)
        else:
            wanted = other.names.cast(pl.String) if theirs is None else theirs
            by_code = wanted.replace_strict(own, np.arange(len(own)), default=UNKNOWN).to_numpy()
        if (own is None) == (theirs is None):
            return by_code
        return np.where(by_code == UNKNOWN, self.match(other.names), by_code)

    def recoded(self, itemsets: Ragged, vocabulary: Vocabulary) -> Ragged:
        """Put itemsets of other data in the codes here."""
        if vocabulary is self.vocabulary:
            return itemsets
        return itemsets.with_values(self.translate(vocabulary)[itemsets.values])

    def codes_of(self, items: Any, option: str) -> Array:
        """Return the distinct codes of one item or several, which must all occur."""
        is_one = isinstance(items, str | Integral) or not isinstance(items, Iterable)
        given = [items] if is_one else list(items)
        codes = self.match(pl.Series([str(item).strip() for item in given], dtype=pl.String))
        for item, code in zip(given, codes, strict=True):
            if code == UNKNOWN or not self.item_counts[code]:
                raise OptionError(
                    f"`{option}=` names {quoted(item)}, which is in no {self.noun}. "
                    f"{near_matches(item, self.items)}"
                )
        return np.unique(codes)


@kernel
def _add_by_row(
    offsets: Int64s, codes: Int32s, by_code: Int64s, factors: Int64s, totals: Int64s
) -> None:
    codes, by_code = at(codes, 0), at(by_code, 0)
    for row in range(len(totals)):
        total = 0
        for entry in range(offsets[row], offsets[row + 1]):
            total += by_code[codes[entry]] * (factors[entry] if len(factors) else 1)
        totals[row] = total


@kernel
def _add_by_item(offsets: Int64s, codes: Int32s, by_row: Int64s, totals: Int64s) -> None:
    codes, totals = at(codes, 0), at(totals, 0)
    for row in range(len(by_row)):
        for entry in range(offsets[row], offsets[row + 1]):
            totals[codes[entry]] += by_row[row]
