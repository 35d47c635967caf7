"""What baskets may have beside their items: utilities, weights and classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.decimals import Decimals
from patmine.core.errors import InputError, OptionError, counted, listed, quoted
from patmine.data.baskets import Baskets
from patmine.io.columns import Columns
from patmine.io.encode import RawBaskets, as_integers_if_all, plain_values, trimmed
from patmine.io.lists import column_of
from patmine.io.numbers import numbers_of
from patmine.io.reading import Reading


def line_amounts(
    columns: Mapping[str, pl.Series], row_numbers: Array, is_kept: Array, reading: Reading
) -> Array:
    """Return each kept line's quantity times its price. Either may be absent, and counts as 1."""
    amounts = np.ones(np.count_nonzero(is_kept))
    for role in ("price", "quantity"):
        if role in columns:
            column, rows = columns[role].filter(is_kept), row_numbers[is_kept]
            numbers = numbers_of(column, rows, reading)
            for row in np.flatnonzero(np.isnan(numbers))[:1]:
                raise InputError(
                    f"Column {quoted(column.name)} has a missing value in row {rows[row]:,}. Fill "
                    "it in, with 0 if the item was free."
                )
            amounts *= numbers
    of_all = np.zeros(len(is_kept))
    of_all[is_kept] = amounts
    return of_all


def with_basket_columns(raw: RawBaskets, table: Columns, reading: Reading) -> RawBaskets:
    """Take each basket's weight and class from its rows of the table, which must agree."""
    found = {}
    for role, name in reading.basket_columns.items():
        (column,), row_numbers = table.load([table.position(name)])
        owners = np.arange(len(raw.rows)) if raw.owners is None else raw.owners
        rows = np.flatnonzero(owners >= 0)
        values = _values(role, column.gather(rows), row_numbers[rows], table.is_text, reading)
        frame = pl.DataFrame({"basket": owners[rows], "row": row_numbers[rows], "value": values})
        distinct = one_value_each(frame, column.name, role, "basket")
        for _, row, _ in frame.join(distinct, "basket", "anti").sort("row").head(1).rows():
            raise InputError(f"Column {quoted(column.name)} has a missing value in row {row:,}.")
        found[role] = distinct.sort("basket")["value"]
    return replace(raw, of_baskets=found)


def one_value_each(lines: pl.DataFrame, column: str, role: str, noun: str) -> pl.DataFrame:
    """Of lines with an owner, a row number and a value, keep each owner's first. All must agree."""
    owner, _, value = lines.columns
    distinct = lines.drop_nulls().unique([owner, value], keep="first", maintain_order=True)
    for _, row, other in distinct.filter(~pl.col(owner).is_first_distinct()).head(1).rows():
        raise InputError(
            f"Column {quoted(column)} has {quoted(other)} in row {row:,}, unlike an earlier line "
            f"of the same {noun}. `{role}=` takes one value for each {noun}."
        )
    return distinct


def with_weights_and_classes(
    baskets: Baskets, given: Mapping[str, Any], reading: Reading
) -> Baskets:
    """Add a ``"weight"`` or a ``"target"`` for each basket: in their order, or by their ids."""
    for role, values in given.items():
        values = in_order_of(baskets, values)
        column = values if isinstance(values, pl.Series) else column_of(role, list(values))
        if len(column) != len(baskets):
            given_count = counted(len(column), "value")
            raise OptionError(
                f"`{role}=` has {given_count}, for {counted(len(baskets), 'basket')}."
            )
        column = _values(role, column.rename(role), np.arange(len(column)), False, reading)
        is_bad = column.is_null() | (column < 0 if role == "weight" else False)
        for position in is_bad.arg_true()[:1]:
            problem = "no" if column[position] is None else "a negative"
            raise InputError(f"Basket {quoted(baskets.ids[position])} has {problem} `{role}=`.")
        if role == "weight":
            baskets = replace(baskets, weights=Decimals.of(column.to_numpy()))
        else:
            baskets = replace(baskets, classes=column, notes=baskets.notes + _case_notes(column))
    return baskets


def in_order_of(baskets: Any, values: Any) -> Any:
    """Look up the baskets' ids in a mapping, or in a pandas series that has them as its index."""
    if not hasattr(values, "keys"):
        return values
    is_compound = baskets.ids.dtype == pl.Struct
    ids = baskets.ids.struct.unnest().rows() if is_compound else baskets.ids.to_list()
    if isinstance(values, Mapping):
        return [values.get(key) for key in ids]
    index = values.keys()
    if baskets.keys is None or (index.names == [None] and index.tolist() == [*range(len(index))]):
        return values
    places = index.get_indexer(ids) if index.is_unique else [-1]
    return values.iloc[places] if min(places, default=-1) >= 0 else values


def _case_notes(classes: pl.Series) -> tuple[str, ...]:
    spellings = classes.unique().cast(pl.String).sort()
    alike = spellings.filter(spellings.str.to_lowercase().is_duplicated())
    if not len(alike):
        return ()
    return (
        f"The classes {listed(alike, most=6)} differ only in letter case and stay apart. "
        "`ignore_case=True` merges them.",
    )


def _values(
    role: str, column: pl.Series, row_numbers: Array, is_text: bool, reading: Reading
) -> pl.Series:
    if role == "weight":
        return pl.Series(numbers_of(column, row_numbers, reading), nan_to_null=True)
    return classes_of(column, is_text, reading)


def classes_of(column: pl.Series, is_text: bool, reading: Reading) -> pl.Series:
    """Return a column of classes as integers or as clean text."""
    classes = plain_values(column)
    if classes.dtype == pl.String:
        classes = trimmed(classes).str.normalize("NFC")
        if reading.ignore_case:
            first = pl.first().first().over(pl.first().str.to_lowercase())
            classes = classes.to_frame().select(first).to_series()
        classes = as_integers_if_all(classes) if is_text else classes
    return classes
