"""Tables that have a column of items: one on each line, or several in each cell."""

from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, listed, quoted
from patmine.data.vocabulary import UNKNOWN
from patmine.io.amounts import POSITIVE, check_signs, signs_of
from patmine.io.cells import split_cells
from patmine.io.columns import Columns, is_list_name
from patmine.io.encode import RawBaskets, plain_values, trimmed
from patmine.io.keys import group_lines, key_frame
from patmine.io.reading import Reading

_FIRST_LINES = 100_000


def read_lines(table: Columns, keys: list[int], item: int, reading: Reading) -> RawBaskets:
    """Read the items of each line, and join the lines of each key."""
    roles = {"label": reading.label, "quantity": reading.quantity}
    extras = {role: table.position(column) for role, column in roles.items() if column is not None}
    is_long = reading.layout == "long" or bool(extras)
    if is_long and not keys:
        raise table.in_doubt()
    columns, row_numbers = table.load([*keys, item, *extras.values()])
    key_columns, cells = columns[: len(keys)], columns[len(keys)]
    extra = dict(zip(extras, columns[len(keys) + 1 :], strict=True))
    if keys and not is_long and reading.layout != "cell":
        first_keys = key_frame([column.head(_FIRST_LINES) for column in key_columns])
        is_long = first_keys.drop_nulls().is_duplicated().any()

    raw, how = _items_of(cells, is_long, table.is_text, reading)
    if not keys:
        reading.notes.append(f"Read a basket on each row, with {how}.")
        return replace(raw, keys=table.index)
    names = listed(column.name for column in key_columns)
    reading.notes.append(f"Read lines into baskets by {names}, with {how}.")
    is_kept = np.ones(len(cells), bool)
    if "quantity" in extra:
        signs = signs_of(extra["quantity"])
        check_signs(signs, extra["quantity"], row_numbers, reading)
        is_kept = signs == POSITIVE
        what = f"line with no positive {quoted(extra['quantity'].name)}"
        reading.set_aside(int(np.count_nonzero(~is_kept)), what)
    if "label" in extra:
        raw = _with_labels(raw, extra["label"], is_kept)
    return group_lines(raw, key_columns, is_kept, table.is_text, reading)


def _items_of(
    cells: pl.Series, is_long: bool, is_text: bool, reading: Reading
) -> tuple[RawBaskets, str]:
    """Return a row of items for each cell, and words for how they were found."""
    how = f"items from {quoted(cells.name)}"
    if isinstance(cells.dtype, pl.List | pl.Array):
        lists, separator = cells.cast(pl.List(cells.dtype.inner)), None
    elif (reading.item_separator or not is_long) and (split := split_cells(cells, reading)):
        lists, separator = split
    elif is_long or reading.basket or reading.layout or is_list_name(cells.name) or len(cells) < 2:
        return RawBaskets.of(np.ones(len(cells), np.int64), cells, is_text=is_text), how
    else:
        raise InputError(
            f"Each cell of {quoted(cells.name)} seems to be one item. Name the column that groups "
            "them with `basket=`, or what divides a cell with `item_separator=`."
        )
    lengths = lists.list.len().fill_null(0).to_numpy()
    items = lists.explode(empty_as_null=False, keep_nulls=False)
    raw = RawBaskets.of(lengths, items, is_text=bool(separator))
    return raw, f"{how}, split at {separator!r}" if separator else how


def _with_labels(raw: RawBaskets, column: pl.Series, is_kept: Array) -> RawBaskets:
    if (raw.rows.lengths != 1).any():
        raise InputError("`label=` needs one item on each line.")
    labels = trimmed(plain_values(column).cast(pl.String))
    pairs = pl.DataFrame({"position": raw.rows.values, "label": labels})
    pairs = pairs.filter(is_kept & (raw.rows.values != UNKNOWN))
    return replace(raw, labels=pairs.group_by("position", "label").len("lines"))
