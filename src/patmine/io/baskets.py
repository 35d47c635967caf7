"""`read_baskets`: the one way in for baskets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from patmine.core.decimals import Decimals
from patmine.core.errors import InputError, OptionError, listed
from patmine.core.options import choice
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.io.attributes import read_attributes
from patmine.io.columns import Columns
from patmine.io.delimited import Delimited
from patmine.io.encode import RawBaskets, encode
from patmine.io.extras import with_weights_and_classes
from patmine.io.objects import read_object
from patmine.io.opening import Text, open_table, opened
from patmine.io.reading import (
    FILE_TYPES,
    LAYOUTS,
    SAME_FORMAT,
    Reading,
    checked_column,
    checked_columns,
    with_file_keywords,
)
from patmine.io.table import TableOptions, table_of
from patmine.io.text import read_rows, read_text


@with_file_keywords
def read_baskets(
    data: Any,
    *,
    format: str = "auto",
    basket: str | int | Sequence[str | int] | None = None,
    item: str | int | None = None,
    label: str | int | None = None,
    quantity: str | int | None = None,
    price: str | int | Mapping[Any, float] | None = None,
    weight: str | int | Iterable[float] | None = None,
    target: str | int | Iterable[Any] | None = None,
    missing: Literal["error", "absent"] = "error",
    ignore_case: bool = False,
    separator: str | None = None,
    item_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Baskets:
    """Read baskets from a file, a frame, a matrix or lists.

    The result's `notes` say how the data was read and what was set aside. Where the layout is in
    doubt, the error names the options that settle it.

    Parameters
    ----------
    data
        A path, "-" for standard input, an open file, a pandas, Polars or Arrow frame, a NumPy or
        SciPy matrix, an iterable of baskets or records, or a mapping from ids to baskets.
    format
        The layout: spmf (or fimi), ragged, long, cell, one-hot, or table for rows to mine as
        conditions. Or the type of file: csv, tsv, parquet, json, jsonl, excel, arff or keel.
    basket
        The column, or columns, that say which basket a line belongs to. A name, or a number from 1.
    item
        The column of items: one on each line, or all of a basket's in one cell.
    label
        The column with the name to show for each code in `item`.
    quantity
        A column whose lines of 0 or less, such as returns, are set aside.
    price
        The column with the price or profit of one unit. A line's utility is that times its
        quantity. In Python, also a mapping from items to prices.
    weight
        The column with each basket's weight. In Python, also the weights themselves.
    target
        The column with each basket's class. In Python, also the classes themselves.
    missing
        Whether a blank quantity or one-hot cell is an error, or means that the item is absent.
    ignore_case
        Merge items that differ only in letter case, under their commonest spelling.
    item_separator
        The text between items within one cell.

    Examples
    --------
    >>> lines = {"order": [1, 1, 2], "product": ["tea", "jam", "tea"]}
    >>> read_baskets(lines, basket="order", item="product")
    2 baskets, 2 items
    Read lines into baskets by 'order', with items from 'product'.
    """
    format = choice(
        "format", SAME_FORMAT.get(format, format), ("auto", "table", *LAYOUTS, *FILE_TYPES)
    )
    of_baskets = {r: v for r, v in {"weight": weight, "target": target}.items() if v is not None}
    given = {
        r: v for r, v in of_baskets.items() if isinstance(v, Iterable) and not isinstance(v, str)
    }
    prices: Any = price if hasattr(price, "keys") else None
    reading = Reading(
        layout=format if format in LAYOUTS else None,
        file_type=format if format in FILE_TYPES else None,
        basket=checked_columns("basket", basket),
        item=checked_column(item),
        label=checked_column(label),
        quantity=checked_column(quantity),
        price=None if prices is not None else checked_column(price),
        prices=prices,
        basket_columns={r: checked_column(v) for r, v in of_baskets.items() if r not in given},
        decimal=decimal,
        missing_is_absent=choice("missing", missing, ("error", "absent")) == "absent",
        ignore_case=ignore_case,
        separator=separator,
        item_separator=item_separator,
        header=header,
        skip_rows=skip_rows,
        sheet=sheet,
        encoding=encoding,
    )
    if isinstance(data, Table):
        if replace(reading, basket_columns={}) != Reading():
            raise OptionError("This table has been read, so it takes only a weight and a target.")
        return _from_table(data, given, reading)
    if isinstance(data, Baskets):
        if reading != Reading():
            raise OptionError("These baskets have been read already, so they take no options.")
        return with_weights_and_classes(data, given, reading)
    data = opened(data, reading)
    if format == "table" or isinstance(data, Columns):
        if reading.line_columns or prices is not None or reading.layout:
            raise OptionError("A table's rows are mined as conditions, so no column holds items.")
        table = table_of(open_table(data, reading), reading, TableOptions())
        return _from_table(table, given, reading)
    raw = _read(data, reading)
    del data
    baskets = with_weights_and_classes(encode(raw, reading), raw.of_baskets | given, reading)
    return baskets if prices is None else _priced(baskets, prices)


def _read(data: Any, reading: Reading) -> RawBaskets:
    if isinstance(data, Text):
        return read_text(*data, reading)
    return (read_rows if isinstance(data, Delimited) else read_object)(data, reading)


def _from_table(table: Table, given: dict[str, Any], reading: Reading) -> Baskets:
    """Mine the rows as conditions, on all columns but those of the weight and the target."""
    columns = {role: table.column(str(name)) for role, name in reading.basket_columns.items()}
    table = replace(table, ignored=(*table.ignored, *(c.name for c in columns.values())))
    classes = columns["target"].rank("dense").fill_null(0) if "target" in columns else None
    baskets = table.to_baskets(None if classes is None else classes.to_numpy())
    return with_weights_and_classes(baskets, columns | given, reading)


def _priced(baskets: Baskets, prices: Any) -> Baskets:
    """Multiply the quantities, which stand in for the utilities, by each item's price."""
    assert baskets.utilities is not None
    table = read_attributes({"price": prices}, baskets.vocabulary)
    each = table.column("price", np.empty(0, int))
    if len(lacking := np.flatnonzero(np.isnan(each.units) & (baskets.item_counts > 0))):
        raise InputError(
            f"`price=` has no price for {listed(baskets.vocabulary.names.gather(lacking), most=5)}."
        )
    quantities, scale = baskets.utilities
    amounts = quantities * each.units[baskets.rows.values] / (scale * each.scale)
    return replace(baskets, utilities=Decimals.of(amounts))
