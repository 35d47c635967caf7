"""Telling what each column of a table holds: numbers, dates, Booleans or categories."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, listed, quoted
from patmine.data.conditions import parse_cut
from patmine.data.values import DATE, NUMBER, TEXT, Values, as_category, kind_of, kind_of_column
from patmine.data.vocabulary import exact_integers
from patmine.io.dates import dates_of
from patmine.io.encode import as_integers_if_all, one_spelling
from patmine.io.numbers import are_numbers, numbers_of
from patmine.io.plain_numbers import CODE, column_of_floats, plain_numbers, show_decimal
from patmine.io.reading import Reading
from patmine.io.spellings import (
    DATED,
    FALSE,
    GAP,
    NUMERIC,
    TRUE,
    WORD,
    Spellings,
    spellings_of,
)

_NOT_ANSWERS = {"?", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "NaT", "\\N"}
# In a column with so many numbers or dates, another text is more likely a slip than a category.
_MOSTLY, _FEWEST_DISTINCT = 0.8, 10
_FEW_SPELLINGS = 1000  # so many are sorted before Polars has planned its query


@dataclass
class Inference:
    """How to type the columns of one table.

    Attributes
    ----------
    row_numbers
        The number of each row in the user's terms.
    categories
        The columns whose texts are not parsed.
    ids
        The columns whose texts are not parsed as fractions, which would make 1.10 the same as 1.1.
    aside
        The columns that are not mined, and so stay text where they are in doubt.
    blanks
        The user's own words for a missing value.
    answers
        Words that are known to be values, however much they look like gaps.
    texts
        The columns that stay text even if they hold only integers or Booleans.
    """

    reading: Reading
    row_numbers: Array
    categories: Collection[str] = ()
    ids: Collection[str] = ()
    aside: Collection[str] = ()
    blanks: Sequence[str] = ()
    answers: Collection[str] = ()
    texts: Collection[str] = ()
    _shown: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def typed(self, columns: Sequence[pl.Series]) -> dict[str, pl.Series | Values]:
        """Return the columns in the types that a `Table` holds."""
        found: dict[str, Any] = {column.name: column for column in self._simplified(columns)}
        texts = [column for column in found.values() if kind_of_column(column) == TEXT]
        named = {*self.categories, *self.ids, *self.texts}
        found |= self._plain_numbers([column for column in texts if column.name not in named])
        texts = [column for column in texts if found[column.name] is column]
        in_doubt = []
        for column in spellings_of(texts, self.blanks):
            try:
                found[column.texts.name] = self._parsed(column, {})
            except InputError:
                in_doubt.append(column)
        # The other columns may have shown how this file writes its numbers and dates.
        settled = {option: min(ways) for option, ways in self._shown.items() if len(ways) == 1}
        for column in in_doubt:
            with suppress(*[InputError] * (column.texts.name in self.aside)):
                found[column.texts.name] = self._category(column)
                found[column.texts.name] = self._parsed(column, settled)
        self.reading.notes += [
            f"Read {what} in {listed(names, most=5)}." for what, names in self._remarks.items()
        ]
        return {name: self._without_blanks(column) for name, column in found.items()}

    def _simplified(self, columns: Sequence[pl.Series]) -> list[pl.Series]:
        """Bring the many types of a frame down to text and those of a `Table`."""
        plans = {str(i): _simpler(pl.nth(i), column) for i, column in enumerate(columns)}
        changes = {key: plan for key, plan in plans.items() if plan is not None}
        changed = pl.DataFrame(columns).select(**changes) if changes else pl.DataFrame()
        for column in columns:
            if column.dtype == pl.Duration:
                self._remark("durations as seconds", column)
        return [
            changed[str(i)].alias(column.name) if str(i) in changes else column
            for i, column in enumerate(columns)
        ]

    def _plain_numbers(self, columns: list[pl.Series]) -> dict[str, pl.Series]:
        """Parse the columns of bare numbers, unless they leave the decimal mark in doubt."""
        found: dict[str, pl.Series] = {}
        blanks = ["", *map(str.lower, [*_NOT_ANSWERS, *self.blanks])]
        for mark in self.reading.decimal or ".,":
            parsed = plain_numbers([c for c in columns if c.name not in found], mark, blanks)
            plain = [column for column in columns if column.name in parsed]
            if self.reading.decimal or show_decimal(plain, mark):
                self._shown["decimal"].add(mark)
            elif mark == "," or self.reading.has_semicolons or _have_commas(columns, parsed):
                plain = [c for c in plain if not c.str.contains(mark, literal=True).any()]
            found |= {column.name: parsed[column.name] for column in plain}
        return found

    def _parsed(self, column: Spellings, settled: dict[str, str]) -> pl.Series | Values:
        if column.texts.name in self.texts:
            return self._category(column)
        looks = column.looks[column.looks > GAP]
        if len(looks) and ((looks == TRUE) | (looks == FALSE)).all():
            values = pl.Series(column.looks == TRUE).set(pl.Series(column.looks <= GAP), None)
            return column.spread(values)
        if column.texts.name in self.categories or (looks == WORD).all():
            return self._category(column)
        unsaid = {o: way for o, way in settled.items() if getattr(self.reading, o) is None}
        reading = replace(self.reading, **unsaid)  # type: ignore[arg-type]
        for look, parse in (DATED, self._dates), (NUMERIC, self._numbers):
            is_likely = column.share(column.looks == look) >= _MOSTLY
            if is_likely and (parsed := parse(column, reading)) is not None:
                for word in sorted(set(column.texts.filter(column.looks == GAP)) - _NOT_ANSWERS):
                    self._remark(f"{quoted(word)} as missing", column.texts)
                return column.spread(parsed)
        return self._category(column)

    def _numbers(self, column: Spellings, reading: Reading) -> pl.Series | None:
        texts = column.only(column.looks > GAP)
        if (integers := exact_integers(texts)).null_count() == texts.null_count():
            return integers
        if texts.name in self.ids:
            return None
        is_number = (column.looks == NUMERIC) & are_numbers(texts).to_numpy()
        if texts.str.contains(CODE).any() or not self._are_all(column, is_number, NUMBER):
            return None
        numbers = numbers_of(texts, self._first_rows(column), reading)
        self._shown["decimal"].update(reading.decimal or "")
        if texts.str.ends_with("%").any():
            self._remark("percentages as fractions", texts)
        return column_of_floats(texts.name, numbers)

    def _dates(self, column: Spellings, reading: Reading) -> pl.Series | None:
        moments = dates_of(column.texts, reading)
        is_date = moments.is_not_null().to_numpy()
        has_year = column.texts.str.contains("[0-9]{4}").any()
        is_sure = bool(has_year and (is_date.any() or self.reading.date_order))
        if not self._are_all(column, is_date, DATE, is_sure):
            return None
        self._shown["date_order"].update(filter(None, [reading.date_order]))
        days = moments.dt.date()
        return days if (days.cast(moments.dtype) == moments).all() else moments

    def _are_all(self, column: Spellings, fits: Array, kind: str, is_sure: bool = False) -> bool:
        """Whether every value is of a kind. If not, but nearly all are, it is an error."""
        others = np.flatnonzero(~fits & (column.looks > GAP))
        is_sure |= fits.sum() >= _FEWEST_DISTINCT and column.share(fits) >= _MOSTLY
        if len(others) and is_sure:
            text, row = column.texts[int(others[0])], self._first_rows(column)[others[0]]
            raise InputError(
                f"Column {quoted(column.texts.name)} has {quoted(text)} in row {row:,}, which is "
                f"not a {kind} like the others. Correct the cell, or name it in `missing_values=`. "
                "Or name the column in `categories=` or `ignore=`."
            )
        return not len(others)

    def _category(self, column: Spellings) -> pl.Series | Values:
        if len(gaps := np.flatnonzero(column.looks == GAP)):
            is_kept = np.ones(len(column.texts), bool)
            is_kept[gaps] = [self._is_answer(word, column) for word in column.texts.gather(gaps)]
            column = column._replace(texts=column.only(is_kept))
        texts = column.texts
        if column.has_variants and texts.name not in self.aside:
            of = f"a value of {quoted(texts.name)}"
            texts = one_spelling(texts, column.codes, self.reading, of)
        if (column.looks[column.looks > GAP] == NUMERIC).all() and texts.name not in self.texts:
            texts = as_integers_if_all(texts)
        texts = texts.alias(column.texts.name)
        if texts.dtype != pl.String:
            return column.spread(texts)
        is_few = len(texts) <= _FEW_SPELLINGS
        return Values.of_texts(texts, column.codes) if is_few else column.spread(as_category(texts))

    def _is_answer(self, word: str, column: Spellings) -> bool:
        """Whether a word that is missing among numbers is a value here, as NA is beside EU."""
        others = column.texts.filter(column.looks > GAP)
        is_region = word == "NA" and others.str.contains("^[A-Z]{2,5}$").all() and len(others)
        if word not in _NOT_ANSWERS or word in self.answers or is_region:
            return True
        self._remark(f"{quoted(word)} as missing", column.texts)
        return False

    def _without_blanks(self, column: pl.Series | Values) -> pl.Series | Values:
        """Take out the user's missing values by their value, so that -999 is also -999.0."""
        if isinstance(column, Values):
            return column
        for value in map(parse_cut, self.blanks):
            if kind_of(value) == kind_of_column(column) and not isinstance(value, str):
                bare = column.dt.replace_time_zone(None) if column.dtype == pl.Datetime else column
                is_blank = bare.to_frame().select(pl.first().eq_missing(value)).to_series()
                column = column.set(is_blank, None)
        return column

    def _first_rows(self, column: Spellings) -> Array:
        return self.row_numbers[np.unique(column.codes, return_index=True)[1]]

    def _remark(self, what: str, column: pl.Series) -> None:
        if column.name not in (*self._remarks.get(what, ()), *self.aside):
            self._remarks[what].append(column.name)


def _have_commas(columns: list[pl.Series], plain: Collection[str]) -> bool:
    """Whether other columns than the plain ones may hold numbers with a decimal comma."""
    others = [column for column in columns if column.name not in plain]
    return bool(plain and others and pl.concat(others).str.contains("[0-9],[0-9]").any())


def _simpler(cells: pl.Expr, column: pl.Series) -> pl.Expr | None:
    dtype = column.dtype
    if dtype in (pl.Float64, pl.Float32):
        return cells.fill_nan(None) if math.isnan(column.sum()) else None
    if dtype.is_float() or dtype.is_decimal() or dtype in (pl.Int128, pl.UInt128):
        return cells.cast(pl.String).cast(pl.Float64).fill_nan(None)
    if dtype == pl.Datetime:
        return cells.dt.replace_time_zone(None).dt.cast_time_unit("us")
    if dtype == pl.Duration:
        return cells.dt.total_seconds(fractional=True)
    is_simple = dtype.is_integer() or dtype in (
        pl.String,
        pl.Boolean,
        pl.Date,
        pl.Enum,
        pl.Categorical,
    )
    return None if is_simple else cells.cast(pl.String)
