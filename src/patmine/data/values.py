"""A column of a table as an array, and the rows of it that meet a condition."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, quoted
from patmine.data.conditions import (
    COMPARISONS,
    Condition,
    Value,
    parse_cut,
    plain_text,
    plain_value,
)

NUMBER, DATE, BOOLEAN, TEXT = "number", "date", "Boolean", "text"


@dataclass(frozen=True, eq=False)
class Values:
    """The cells of a column.

    Attributes
    ----------
    cells
        Numbers, Booleans, microseconds from 1970, or positions in `labels`.
    known
        Which cells are not missing, unless all are.
    """

    name: str
    kind: str
    cells: Array
    known: Array | None
    labels: Sequence[str] = ()
    ignore_case: bool = False

    @classmethod
    def of(cls, column: pl.Series | Values) -> Values:
        """Convert a column of a `Table`."""
        if isinstance(column, Values):
            return column
        kind = kind_of_column(column)
        labels = dtype.categories.to_list() if isinstance(dtype := column.dtype, pl.Enum) else ()
        known = column.is_not_null().to_numpy() if column.has_nulls() else None
        cells = column.cast(pl.Datetime("us")) if kind == DATE else column
        cells = cells.to_physical() if kind in (DATE, TEXT) else cells
        cells = cells if known is None else cells.fill_null(strategy="zero")
        return cls(column.name, kind, cells.to_numpy(), known, labels)

    @classmethod
    def of_texts(cls, spellings: pl.Series, codes: Array) -> Values:
        """Make a column from its spellings, and each row's place among them."""
        texts = spellings.to_list()
        labels = sorted(set(texts) - {None})
        places = {label: place for place, label in enumerate(labels)}
        cells = np.array([places.get(text, 0) for text in texts], np.min_scalar_type(len(labels)))
        known = np.not_equal(np.array(texts, object), None).take(codes) if None in texts else None  # type: ignore[call-overload]
        return cls(spellings.name, TEXT, cells.take(codes), known, labels)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def texts(self) -> pl.Series:
        """A column of text, as an `Enum`."""
        places = pl.Series(self.cells)
        places = places if self.known is None else places.set(pl.Series(~self.known), None)
        return pl.Series(self.name, self.labels, pl.Enum(self.labels)).gather(places)

    def take(self, rows: Array) -> Values:
        """Select rows by position."""
        known = None if self.known is None else self.known.take(rows)
        return replace(self, cells=self.cells.take(rows), known=known)

    @property
    def filled(self) -> Array:
        """The cells that are not missing."""
        return self.cells if self.known is None else self.cells[self.known]

    @property
    def numbers(self) -> Array:
        """The cells as 64-bit floats, with NaN for those that are missing."""
        numbers = self.cells.astype(np.float64)
        return numbers if self.known is None else np.where(self.known, numbers, np.nan)

    def tally(self) -> tuple[Array, Array]:
        """Return the distinct cells in rising order, and the count of each."""
        if self.kind in (NUMBER, DATE):
            return np.unique(self.filled, return_counts=True)
        counts = np.bincount(self.filled)
        return np.flatnonzero(counts), counts[counts > 0]

    def value(self, cell: Any) -> Value:
        """Return what a cell stands for."""
        if self.kind == DATE:
            return plain_value(np.datetime64(int(cell), "us").item())
        if self.kind == NUMBER:
            return plain_value(as_written(cell, self.cells.dtype))
        return self.labels[cell] if self.kind == TEXT else bool(cell)

    def check_fits(self, conditions: Sequence[Condition]) -> None:
        """Refuse conditions on another type of column.

        Codes like 1, 2 and 2b are numbers in a file that has no 2b, so they match by their text.
        """
        others = [c for c in conditions if _kind_tested(c) not in (None, self.kind)]
        if not others or not len(self.filled):
            return
        for code in (c.value for c in others if self.kind == NUMBER and isinstance(c.value, str)):
            if re.fullmatch(r"0\d+|\d+\.\d*0", code) and float(code) in self.filled:
                raise InputError(
                    f"Column {quoted(self.name)} holds numbers here, but the patterns test it for "
                    f"the code {quoted(code)}, whose zeros a number lacks. Read it as text."
                )
        if not any(c.operator == "=" and self._cell_of(c.value) is not None for c in others):
            raise InputError(
                f"Column {quoted(self.name)} holds {in_words(self.kind)} here, such as "
                f"{quoted(plain_text(self.value(self.filled[0])))}, but the patterns test it for "
                f"{in_words(str(_kind_tested(others[0])))}, as in {quoted(others[0].text)}."
            )

    def meet(self, condition: Condition) -> Array:
        """Mark the rows that meet a condition."""
        if condition.fuzzy:
            passed: Array = condition.within_spans(self.cells)
        elif condition.value is None:
            return np.zeros(len(self.cells), bool) if self.known is None else ~self.known
        elif (cell := self._cell_of(condition.value)) is None:
            passed = np.full(len(self.cells), condition.operator == "!=")
        else:
            passed = COMPARISONS[condition.operator](self.cells, cell)
        return passed if self.known is None else passed & self.known

    def places_among(self, values: Sequence[Value]) -> Array:
        """Return the position of each row's value among some, or else their number."""
        places = {self._cell_of(value): place for place, value in enumerate(values)}
        distinct, inverse = np.unique(self.cells, return_inverse=True)
        own = np.array([places.get(cell, len(values)) for cell in distinct.tolist()], np.int64)
        return (
            own[inverse] if self.known is None else np.where(self.known, own[inverse], len(values))
        )

    def _cell_of(self, value: Any) -> Any:
        if self.kind == TEXT or kind_of(value) != self.kind:
            return self._cells_by_text.get(self._folded(plain_text(value)))
        return cell_of(value)

    def _folded(self, text: str) -> str:
        return text.lower() if self.ignore_case else text

    @cached_property
    def _cells_by_text(self) -> dict[str, Any]:
        if self.kind == TEXT:
            return {self._folded(label): cell for cell, label in enumerate(self.labels)}
        return {plain_text(self.value(cell)): cell for cell in self.tally()[0].tolist()}


def as_written(number: Any, dtype: np.dtype[Any]) -> Any:
    """Return a Python number. By way of its digits, a 32-bit 0.7 stays 0.7."""
    if dtype == np.float32:
        return float(str(np.float32(number)))
    return number.item() if isinstance(number, np.generic) else number


def cell_of(value: Value) -> Any:
    """Return a number, a Boolean or a date as `Values.cells` holds it."""
    return int(np.datetime64(value, "us").astype(np.int64)) if isinstance(value, date) else value


def kind_of(value: Value) -> str:
    """Name the kind of column that holds such a value."""
    if isinstance(value, str | bool):
        return TEXT if isinstance(value, str) else BOOLEAN
    return DATE if isinstance(value, date) else NUMBER


def _kind_tested(condition: Condition) -> str | None:
    if condition.value is None:
        return condition.fuzzy and NUMBER
    return kind_of(condition.value)


def kind_of_column(column: pl.Series) -> str:
    """Name the kind of a column of a `Table`."""
    dtype = column.dtype
    if dtype.is_numeric():
        return NUMBER
    return DATE if dtype.is_temporal() else BOOLEAN if dtype == pl.Boolean else TEXT


def in_words(kind: str) -> str:
    """Name what a column of some kind holds."""
    return kind if kind == TEXT else f"{kind}s"


def as_category(texts: pl.Series) -> pl.Series:
    """Return texts as a `Table` holds them: an `Enum` in rising order."""
    return texts.cast(pl.Enum(texts.unique().drop_nulls().sort()))


def checked_cut(option: str, cut: Any, column: str, kind: str) -> Value:
    """Return a user's number or date, or its text, as a value for a column of some kind."""
    value = parse_cut(str(cut).strip())
    if kind not in (NUMBER, DATE) or kind_of(value) != kind:
        example = " Write a date like 2024-12-31." * (kind == DATE)
        raise OptionError(
            f"`{option}=` cannot cut {quoted(column)} at {quoted(cut)}: the column holds "
            f"{in_words(kind)}.{example}"
        )
    return value


def as_series(column: pl.Series | Values) -> pl.Series:
    """Return a column of a `Table` in Polars' form."""
    return column.texts if isinstance(column, Values) else column
