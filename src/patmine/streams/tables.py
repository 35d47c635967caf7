"""The rows of a stream of tables, whose columns keep the types that they first had."""

import re
import sys
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import polars as pl

from patmine.core.errors import InputError, OptionError, near_matches, quoted
from patmine.core.names import find_name
from patmine.data.table import Table
from patmine.data.values import BOOLEAN, NUMBER, TEXT, in_words, kind_of_column
from patmine.io.table import read_table
from patmine.streams.records import check_unicode

_DTYPES: dict[str, Any] = {NUMBER: pl.Float64, TEXT: pl.String, BOOLEAN: pl.Boolean}
_NO_NAME = re.compile(r"|\*|\^.*\$", re.DOTALL)  # Polars takes these for patterns of names
_MOST_COLUMNS = 10_000


class Schema:
    """The type of each column that has had a value. Dates and lists have none, and are left out."""

    def __init__(self, target: str, ignored: list[str], kinds: dict[str, str]) -> None:
        self.target, self.ignored, self.kinds = target, ignored, kinds

    def frame_of(self, batch: Any, named: Iterable[str]) -> pl.DataFrame:
        """Read a batch in the types of the stream. Rows with no target are left out.

        The columns that options have `named` take that spelling.
        """
        if isinstance(batch, list | tuple) and all(isinstance(row, Mapping) for row in batch):
            trial = Schema(self.target, self.ignored, dict(self.kinds))
            rows = [trial.checked(row) for row in batch]
            self.kinds = trial.kinds
            return self.frame_of_records(rows)
        frame = read_table(batch).frame
        for name in self.target, *self.ignored, *named:
            if (position := find_name(frame.columns, name)) is not None:
                frame = frame.rename({frame.columns[position]: name})
            elif name == self.target or not self.kinds:  # a later batch may lack a column
                hint = near_matches(name, frame.columns)
                raise OptionError(f"There is no column {quoted(name)}. {hint}")
        aside = {
            *self.ignored,
            *([*batch.ignored, *batch.id_columns] if isinstance(batch, Table) else []),
        }
        kinds = {c.name: kind_of_column(c) for c in frame if c.name not in aside and c.count()}
        kinds = {name: kind for name, kind in kinds.items() if kind in _DTYPES}
        for name, kind in kinds.items():
            if self.kinds.get(name, kind) not in (kind, TEXT):
                raise self._mismatch(name, frame[name].drop_nulls()[0])
        self.kinds = kinds | self.kinds
        typed = pl.DataFrame([frame[name].cast(_DTYPES[self.kinds[name]]) for name in kinds])
        return typed.drop_nulls(self.target) if self.target in kinds else pl.DataFrame()

    def checked(self, record: Any) -> dict[str, Any]:
        """Return the fields of a record that have values, if they are of the right types."""
        if not isinstance(record, Mapping):
            raise InputError(f"{quoted(record)} is not a row with named fields.")
        kinds = {str(name): _kind_of(value) for name, value in record.items()}
        row = dict(zip(kinds, record.values(), strict=False))
        row = {name: v for name, v in row.items() if kinds[name] and self._is_used(name)}
        if self.target not in row:
            raise InputError(f"It has no value for {quoted(self.target)}.")
        check_unicode("".join([*row, *(v for v in row.values() if isinstance(v, str))]))
        for name, value in row.items():
            if self.kinds.get(name) == TEXT:
                row[name] = str(value)
            elif self.kinds.get(name, kinds[name]) != kinds[name]:
                raise self._mismatch(name, value)
        if new := {name: kinds[name] for name in row if name not in self.kinds}:
            if len(self.kinds) + len(new) > _MOST_COLUMNS:
                raise InputError(f"Its fields pass the limit of {_MOST_COLUMNS:,} columns.")
            self.kinds |= new
        return row

    def frame_of_records(self, rows: list[dict[str, Any]]) -> pl.DataFrame:
        """Make a frame of checked records."""
        columns = {
            name: pl.Series([row.get(name) for row in rows], dtype=_DTYPES[kind], strict=False)
            for name, kind in self.kinds.items()
        }
        return pl.DataFrame(columns)

    def table_of(self, frame: pl.DataFrame, columns: list[str]) -> Table:
        """Return rows as a table that has at least some columns."""
        absent = [name for name in columns if name not in frame.columns]
        frame = frame.with_columns(pl.lit(None, _DTYPES[self.kinds[n]]).alias(n) for n in absent)

        def coded(column: pl.Series) -> pl.Series:
            if column.dtype != pl.String:
                return column
            return column.cast(pl.Enum(column.drop_nulls().unique().sort()))

        return Table({column.name: coded(column) for column in frame})

    def _is_used(self, name: str) -> bool:
        return name not in self.ignored and not _NO_NAME.fullmatch(name)

    def _mismatch(self, name: str, value: Any) -> InputError:
        held = in_words(self.kinds[name])
        return InputError(f"{quoted(name)} has held {held} so far, but here it is {quoted(value)}.")


def _kind_of(value: Any) -> str:
    if isinstance(value, str):
        return TEXT if value else ""
    if isinstance(value, bool):
        return BOOLEAN
    is_number = type(value) in (float, int) or isinstance(value, Real)
    return NUMBER if is_number and abs(value) <= sys.float_info.max else ""
