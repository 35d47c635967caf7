"""Cells that hold several items."""

import ast

import polars as pl

from patmine.core.errors import InputError, quoted
from patmine.io.columns import is_list_name
from patmine.io.encode import plain_values, trimmed
from patmine.io.lists import column_of
from patmine.io.reading import Reading

_SEPARATORS = "|;\n\t,"  # the least likely inside a name first
_SAMPLE = 1000


def split_cells(cells: pl.Series, reading: Reading) -> tuple[pl.Series, str | None] | None:
    """Return the cells as lists, with the separator if they had one, or None if none divides."""
    texts = trimmed(plain_values(cells).cast(pl.String))
    sample = texts.drop_nulls().head(_SAMPLE)
    if sample.is_empty():
        return None
    if sample.str.contains(r"""^\[\s*(\]|['"\d].*\])$""").all() and not reading.item_separator:
        return column_of(cells.name, [_literal(text) for text in texts]), None
    if sample.str.contains(r"(?s)^(\{.*\}|\[.*\])$").all():
        texts = texts.str.strip_chars_start("{[").str.strip_chars_end("}]")
    are_lists = reading.layout == "cell" or is_list_name(cells.name)
    separator = reading.item_separator or _separator_in(sample, are_lists=are_lists)
    return (texts.str.split(separator), separator) if separator else None


def _separator_in(sample: pl.Series, *, are_lists: bool) -> str | None:
    uses = {mark: int(sample.str.contains(mark, literal=True).sum()) for mark in _SEPARATORS}
    # A stray comma in a column of single names must not make baskets of their halves.
    fewest = max(1, max(uses.values()) / 2, 0 if are_lists else len(sample) / 5)
    for mark, cells in uses.items():
        if cells >= fewest:
            return mark
    are_numbers = sample.str.contains(r"^[\d ]+$").all()
    return " " if (are_lists or are_numbers) and sample.str.contains(" ").any() else None


def _literal(text: str | None) -> object:
    """Read a list as pandas or JSON writes it."""
    try:
        return ast.literal_eval(text or "[]")
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(f"The cell {quoted(text)} is not a list of items.") from None
