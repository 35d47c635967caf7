"""`read_table`: the one way in for tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.names import find_name
from patmine.core.options import choice, several, whole_number
from patmine.data.conditions import Condition, Habits, Value
from patmine.data.cuts import METHODS
from patmine.data.language import Wording
from patmine.data.table import Table
from patmine.data.values import as_series, cell_of, checked_cut, kind_of_column
from patmine.data.vocabulary import Vocabulary
from patmine.io.columns import Columns, check_distinct, is_index_name
from patmine.io.inference import Inference
from patmine.io.opening import open_table
from patmine.io.reading import (
    FILE_TYPES,
    SAME_FORMAT,
    Column,
    Reading,
    checked_columns,
    with_file_keywords,
)

Names = str | int | Sequence[str | int] | None

_MOST_BINS = 1000


@dataclass(frozen=True)
class TableOptions:
    """The checked options that only tables have.

    Attributes
    ----------
    needed
        For new data, the columns that conditions test. A doubt about another is no error.
    answers
        For new data, the texts that conditions test for.
    texts
        For new data, the columns that are known to hold text.
    """

    ignore: tuple[Column, ...] = ()
    categories: tuple[Column, ...] = ()
    cuts: Mapping[Any, Any] = field(default_factory=dict)
    wording: Wording = field(default_factory=Wording)
    needed: frozenset[str] | None = None
    answers: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()


@with_file_keywords
def read_table(
    data: Any,
    *,
    format: str = "auto",
    id: Names = None,
    ignore: Names = None,
    categories: Names = None,
    cuts: str | Mapping[str, Any] = "quantile",
    bins: int = 5,
    negations: bool = False,
    missing_values: str | float | Sequence[str | float] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    ignore_case: bool = False,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a table from a file or a frame, and tell the type of each column.

    The result's `profile` shows what each column was taken for, and where it is cut.

    Parameters
    ----------
    data
        A path, "-" for standard input, an open file, a pandas, Polars or Arrow frame, a NumPy
        matrix, records, or a mapping from names to columns.
    format
        The type of file: csv, tsv, parquet, json, jsonl, excel, arff or keel.
    id
        The column, or columns, that identify a row. A name, or a number from 1.
    ignore
        Columns that make no conditions.
    categories
        Columns whose values are only names, though they look like numbers or dates.
    cuts
        How to cut numbers and dates: "quantile", "width" or "entropy". Or the cuts of some columns,
        like "age=30,40; joined=2024-01-01". In Python, also a mapping from columns to their cuts.
    bins
        The most ranges that cuts by quantile or width make of a column.
    negations
        Also make the conditions "column != value".
    missing_values
        Values that stand for a missing one, such as -999, besides the likes of NA and "?".
    date_order
        The order of day, month and year, where dates like 01/02/2024 leave it in doubt.
    ignore_case
        Merge values that differ only in letter case, under their commonest spelling.

    Examples
    --------
    >>> table = read_table({"age": [25, 35, None], "sex": ["F", "M", "F"]}, cuts={"age": [30]})
    >>> print(*table.language().conditions, sep=", ")
    age < 30, age >= 30, age is missing, sex = F, sex = M
    """
    format = choice("format", SAME_FORMAT.get(format, format), ("auto", "table", *FILE_TYPES))
    reading = Reading(
        file_type=format if format in FILE_TYPES else None,
        basket=checked_columns("id", id),
        decimal=decimal,
        date_order=date_order,
        ignore_case=ignore_case,
        separator=separator,
        header=header,
        skip_rows=skip_rows,
        sheet=sheet,
        encoding=encoding,
    )
    if whole_number("bins", bins, 2) > _MOST_BINS:
        raise OptionError(f"`bins=` is at most {_MOST_BINS:,}, not {bins:,}.")
    method, given_cuts = method_and_cuts(cuts)
    options = TableOptions(
        checked_columns("ignore", ignore),
        checked_columns("categories", categories),
        given_cuts,
        Wording(
            method,
            int(bins),
            negations=bool(negations),
            habits=Habits(
                tuple(str(v).strip() for v in several(missing_values)), bool(ignore_case)
            ),
        ),
    )
    if not isinstance(data, Table):
        return table_of(open_table(data, reading), reading, options)
    if reading != Reading() or options != TableOptions():
        raise OptionError("This table has been read already, so it takes no options.")
    return data


def read_like(data: Any, vocabulary: Vocabulary, texts: Iterable[str] = ()) -> Table:
    """Read new data as the table was read that some conditions were made from.

    `texts` are columns that held text there, and so are not parsed, whatever these rows hold.
    """
    if isinstance(data, Table):
        return data
    reading = Reading(ignore_case=vocabulary.habits.ignore_case)
    source = open_table(data, reading)
    conditions = [condition for item in vocabulary.conditions for condition in item]
    on_texts = [condition for condition in conditions if isinstance(condition.value, str)]

    def present(tests: list[Condition]) -> tuple[str, ...]:
        own, wanted = set(source.names), {name for test in tests for name in test.columns}
        alike = (find_name(source.names, name) for name in wanted - own)
        return (*wanted & own, *(source.names[i] for i in alike if i is not None))

    options = TableOptions(
        categories=present(on_texts),
        wording=Wording(habits=vocabulary.habits),
        needed=frozenset(present(conditions)),
        answers=frozenset(str(condition.value) for condition in on_texts),
        texts=frozenset(texts),
    )
    return table_of(source, reading, options)


def table_of(source: Columns, reading: Reading, options: TableOptions) -> Table:
    """Type the columns of a source, and give each its role."""
    columns, row_numbers = source.load(range(len(source.names)))
    if not len(row_numbers) or not columns:
        raise InputError("The table has no rows.")
    check_limit(len(row_numbers) * len(columns), MOST_ENTRIES, "cells")
    names = [name if name.strip() else f"column {i}" for i, name in enumerate(source.names, 1)]
    check_distinct(names)
    exact = dict(zip(source.names, names, strict=True))

    def named(given: Iterable[Column]) -> tuple[str, ...]:
        own = (exact.get(str(column)) or names[source.position(column)] for column in given)
        return tuple(dict.fromkeys(own))

    id_columns, ignored = named(reading.basket), named(options.ignore)
    categories = frozenset(named([*options.categories, *source.categories]))
    is_index = is_index_name(source.names[0]) and columns[0].count()
    if is_index and names[0] not in (*id_columns, *ignored, *categories):
        reading.notes.append(f"Left out {quoted(names[0])}: a saved index.")
        ignored += (names[0],)
    # Spreadsheets save blank columns with no name.
    pairs = zip(names, columns, strict=True)
    columns = _flat([c.alias(name) for name, c in pairs if c.name or c.count()], reading)
    aside = {*id_columns, *ignored} if options.needed is None else set(names) - options.needed
    blanks = options.wording.habits.missing_values
    inference = Inference(
        reading, row_numbers, categories, id_columns, aside, blanks, options.answers, options.texts
    )
    typed = inference.typed(columns)
    if source.is_text and all(as_series(column).has_nulls() for column in typed.values()):
        frame = Table(typed).frame
        is_filled = np.any([column.is_not_null().to_numpy() for column in frame], axis=0)
        reading.set_aside(int(np.count_nonzero(~is_filled)), "row with no values")
        typed = dict(frame.filter(is_filled).to_dict())
    table = Table(typed, source.index, id_columns, ignored, options.wording, tuple(reading.notes))
    cuts = dict(_checked_cuts(table.column(*named([n])), at) for n, at in options.cuts.items())
    return replace(
        table,
        keys=table.keys_of(id_columns) if id_columns else source.index,
        wording=replace(options.wording, given_cuts=cuts, categories=categories),
    )


def _flat(columns: list[pl.Series], reading: Reading) -> list[pl.Series]:
    others = [c.name for c in columns if c.dtype.is_nested() or c.dtype == pl.Binary]
    if len(others) == len(columns):
        raise InputError("Every column holds lists or records, not one value in each cell.")
    if others:
        reading.notes.append(f"Left out {listed(others, most=5)}: lists, records or bytes.")
    return [column for column in columns if column.name not in others]


def method_and_cuts(cuts: Any) -> tuple[str, Mapping[Any, Any]]:
    """Check `cuts`, and return the method and the cuts that are given by column."""
    if isinstance(cuts, Mapping):
        return "quantile", cuts
    if not isinstance(cuts, str) or "=" not in cuts:
        return choice("cuts", cuts, METHODS), {}
    return "quantile", values_by_column("cuts", cuts)


def values_by_column(option: str, text: str) -> dict[str, list[str]]:
    """Read an option like "age=30,40; fare=9.5"."""
    # A number holds no "=", though a value of a domain may.
    parts = [
        part.split("=", 1) if option == "domains" else part.rsplit("=", 1)
        for part in text.split(";")
        if part.strip()
    ]
    if not all(len(part) == 2 and part[0].strip() for part in parts):
        raise OptionError(f'Write `{option}=` like "age=30,40; fare=9.5", not {quoted(text)}.')
    return {column.strip(): values.split(",") for column, values in parts}


def _checked_cuts(column: pl.Series, given: Any) -> tuple[str, tuple[Value, ...]]:
    kind = kind_of_column(column)
    cuts = {checked_cut("cuts", cut, column.name, kind) for cut in several(given)}
    if not cuts:
        raise OptionError(f"`cuts=` has no cut for {quoted(column.name)}. Give one, or ignore it.")
    return column.name, tuple(sorted(cuts, key=cell_of))
