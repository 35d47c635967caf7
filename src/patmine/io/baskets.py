"""`read_baskets`: the one way in for baskets."""

import codecs
import io
import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, Literal

import polars as pl

from patmine.core.errors import InputError, OptionError, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.options import choice, whole_number
from patmine.data.baskets import Baskets
from patmine.io.encode import RawBaskets, encode
from patmine.io.excel import read_excel
from patmine.io.json_text import read_json
from patmine.io.objects import read_object
from patmine.io.reading import FILE_TYPES, LAYOUTS, Reading
from patmine.io.source import decode, read_source
from patmine.io.text import read_text

_SAME_FORMAT = {"fimi": "spmf", "onehot": "one-hot", "xlsx": "excel", "ndjson": "jsonl"}
_JSON_SUFFIXES = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_JSON_START = re.compile(r'\s*(\[\s*[\[{"]|\[[\d\s,]*\]\s*[\n\[]|\{\s*")')


def read_baskets(
    data: Any,
    *,
    format: str = "auto",
    basket: str | int | Sequence[str | int] | None = None,
    item: str | int | None = None,
    label: str | int | None = None,
    quantity: str | int | None = None,
    missing: Literal["error", "absent"] = "error",
    ignore_case: bool = False,
    separator: str | None = None,
    item_separator: str | None = None,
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
        The layout: spmf (or fimi), ragged, long, cell or one-hot. Or the type of file: csv, tsv,
        parquet, json, jsonl or excel.
    basket
        The column, or columns, that say which basket a line belongs to. A name, or a number from 1.
    item
        The column of items: one on each line, or all of a basket's in one cell.
    label
        The column with the name to show for each code in `item`.
    quantity
        A column whose lines of 0 or less, such as returns, are set aside.
    missing
        Whether a blank quantity or one-hot cell is an error, or means that the item is absent.
    ignore_case
        Merge items that differ only in letter case, under their commonest spelling.
    separator
        The character between cells.
    item_separator
        The text between items within one cell.
    header
        Whether a text file or a sheet has a row of column names.
    skip_rows
        The number of lines to pass over at the top.
    sheet
        The sheet of a workbook. A name, or a number from 1.
    encoding
        The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252.

    Examples
    --------
    >>> lines = {"order": [1, 1, 2], "product": ["tea", "jam", "tea"]}
    >>> read_baskets(lines, basket="order", item="product")
    2 baskets, 2 items
    Read lines into baskets by 'order', with items from 'product'.
    """
    format = choice("format", _SAME_FORMAT.get(format, format), ("auto", *LAYOUTS, *FILE_TYPES))
    is_several = isinstance(basket, Iterable) and not isinstance(basket, str)
    keys: Any = basket if is_several else [basket] * (basket is not None)
    if hasattr(basket, "value_counts") and not hasattr(basket, "get_loc"):
        raise OptionError("`basket=` takes the name of a column, not the column itself.")
    reading = Reading(
        layout=format if format in LAYOUTS else None,
        file_type=format if format in FILE_TYPES else None,
        basket=tuple(dict.fromkeys(map(_column, keys))),
        item=_column(item),
        label=_column(label),
        quantity=_column(quantity),
        missing_is_absent=choice("missing", missing, ("error", "absent")) == "absent",
        ignore_case=ignore_case,
        separator="\t" if format == "tsv" or separator in ("\\t", "tab") else separator,
        item_separator=item_separator,
        header=header,
        skip_rows=None if skip_rows is None else whole_number("skip_rows", skip_rows, 0),
        sheet=sheet,
        encoding=encoding,
    )
    _check(reading)
    if isinstance(data, Baskets):
        if reading != Reading():
            raise OptionError("These baskets have been read already, so they take no options.")
        return data
    is_file = isinstance(data, str | PathLike) or hasattr(data, "read")
    return encode((_read_file if is_file else read_object)(data, reading), reading)


def _column(column: Any) -> Any:
    if not isinstance(column, str | Integral | None):
        raise OptionError(f"A column is a name or a number, not {quoted(column)}.")
    return int(column) if isinstance(column, Integral) else column


def _check(reading: Reading) -> None:
    if not isinstance(reading.item_separator, str | None):
        raise OptionError(f"`item_separator=` is text, not {quoted(reading.item_separator)}.")
    if reading.separator is not None and not re.fullmatch(r"[\t !#-~]", str(reading.separator)):
        raise OptionError(f"`separator=` is one plain character, not {quoted(reading.separator)}.")
    try:
        reading.encoding = reading.encoding and codecs.lookup(reading.encoding).name
    except (LookupError, TypeError):
        raise OptionError(f"Unknown encoding {quoted(reading.encoding)}.") from None


def _read_file(source: Any, reading: Reading) -> RawBaskets:
    content, suffix = read_source(source)
    file_type = reading.file_type or _JSON_SUFFIXES.get(suffix)
    if isinstance(content, bytes):
        if file_type == "parquet" or content.startswith(b"PAR1\x15") or suffix == ".parquet":
            return read_object(_parquet_frame(content), reading)
        if file_type == "excel" or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_excel(content, reading)
    text = decode(content, reading)
    del content
    if not text or text.isspace():
        raise InputError("The file is empty.")
    may_be_json = not file_type and suffix not in (".csv", ".tsv") and _JSON_START.match(text)
    if file_type in ("json", "jsonl") or may_be_json:
        return read_json(text, reading, by_lines=file_type == "jsonl")
    return read_text(text, suffix, reading)


def _parquet_frame(content: bytes) -> pl.DataFrame:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(io.BytesIO(content))
        if b"patmine" in (stored.metadata.metadata or {}):
            raise InputError("The file holds mined patterns, not baskets. Open it with `load`.")
        check_limit(stored.metadata.num_rows, MOST_ENTRIES, "rows")
        return pl.DataFrame(stored.read())
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is damaged or cut short ({error}).") from None
