"""One call to a reader: what the user asked for, and what to tell them."""

import codecs
import inspect
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import choice, whole_number, with_keywords

LAYOUTS = ("spmf", "ragged", "long", "cell", "one-hot")
FILE_TYPES = ("csv", "tsv", "parquet", "json", "jsonl", "excel", "arff", "keel")
SAME_FORMAT = {"fimi": "spmf", "onehot": "one-hot", "xlsx": "excel", "ndjson": "jsonl"}
DATE_ORDERS = ("dmy", "mdy", "ymd")
_FILE_KEYWORDS = """\
separator
    The character between cells.
decimal
    The decimal mark, where numbers like 1,250 leave it in doubt.
header
    Whether a text file or a sheet has a row of column names.
skip_rows
    The number of lines to pass over at the top.
sheet
    The sheet of a workbook. A name, or a number from 1.
encoding
    The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252."""
# Describes in a reader's docstring the keywords about files, which mean the same in all.
with_file_keywords = with_keywords(_FILE_KEYWORDS)

Column = str | int


@dataclass
class Reading:
    """The checked options of a reader, which documents them, and the notes so far."""

    layout: str | None = None
    file_type: str | None = None
    basket: tuple[Column, ...] = ()
    item: Column | None = None
    label: Column | None = None
    quantity: Column | None = None
    price: Column | None = None
    prices: Mapping[Any, Any] | None = None
    basket_columns: dict[str, Column] = field(default_factory=dict)  # for weight and target
    decimal: str | None = None
    date_order: str | None = None
    missing_is_absent: bool = False
    ignore_case: bool = False
    separator: str | None = None
    item_separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    padding: str | None = None  # found, not given: the word that fills out short rows
    has_semicolons: bool = False  # found: files with this separator mostly have decimal commas
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.decimal = self.decimal and choice("decimal", self.decimal, (".", ","))
        self.date_order = self.date_order and choice("date_order", self.date_order, DATE_ORDERS)
        if self.skip_rows is not None:
            self.skip_rows = whole_number("skip_rows", self.skip_rows, 0)
        if self.file_type == "tsv" or self.separator in ("\\t", "tab"):
            self.separator = "\t"
        if not isinstance(self.item_separator, str | None):
            raise OptionError(f"`item_separator=` is text, not {quoted(self.item_separator)}.")
        if self.separator is not None and not re.fullmatch(r"[\t !#-~]", str(self.separator)):
            raise OptionError(f"`separator=` is one plain character, not {quoted(self.separator)}.")
        try:
            self.encoding = self.encoding and codecs.lookup(self.encoding).name
        except (LookupError, TypeError):
            raise OptionError(f"Unknown encoding {quoted(self.encoding)}.") from None

    @property
    def line_columns(self) -> list[Column]:
        """The columns that the user named, and that only lines of items have."""
        return [c for c in (self.item, self.label, self.quantity, self.price) if c is not None]

    @property
    def columns(self) -> list[Column]:
        """The columns that the user named."""
        return [*self.basket, *self.line_columns, *self.basket_columns.values()]

    def set_aside(self, count: int, what: str) -> None:
        """Report input that is not mined, if there is some."""
        if count:
            self.notes.append(f"Set aside {counted(count, what)}.")

    def expect_no_columns(self, what: str) -> None:
        """Refuse the options for tables, on input that has no columns."""
        if self.columns or self.layout in ("long", "cell"):
            raise InputError(f"This is {what}, with no columns for an option to name.")


def check_not_late(
    reader: Callable[..., Any], given: Mapping[str, Any], allowed: Container[str], what: str
) -> None:
    """Refuse the options of a reader, but for some, on data that it has read already."""
    for name, keyword in inspect.signature(reader).parameters.items():
        is_default = (
            isinstance(given[name], type(keyword.default)) and given[name] == keyword.default
        )
        if name not in allowed and not is_default:
            raise OptionError(f"These {what} have been read, so `{name}=` comes too late.")


def checked_column(column: Any) -> Any:
    """Return the name or number of a column, or None."""
    if not isinstance(column, str | Integral | None):
        raise OptionError(f"A column is a name or a number, not {quoted(column)}.")
    return int(column) if isinstance(column, Integral) else column


def checked_columns(option: str, given: Any) -> tuple[Column, ...]:
    """Return the distinct columns of an option that takes none, one or several."""
    if hasattr(given, "value_counts") and not hasattr(given, "get_loc"):
        raise OptionError(f"`{option}=` takes the name of a column, not the column itself.")
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    columns = given if is_several else [given] * (given is not None)
    return tuple(dict.fromkeys(map(checked_column, columns)))
