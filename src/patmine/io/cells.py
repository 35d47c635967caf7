"""Cells that hold several items."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import polars as pl

from patmine.core.errors import InputError, quoted
from patmine.io.columns import is_item_name, is_list_name
from patmine.io.encode import RawBaskets, plain_values, trimmed
from patmine.io.reading import Reading

_SEPARATORS = "|;\n\t,"  # the least likely inside a name first
_SAMPLE = 1000
_ITEM = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*)"\s*(?=,|\Z)|([^,]+))')
# A collection as Python, NumPy, R, JSON or Postgres prints it.
_BRACKETED = r"(?s)^(?:frozenset|set|array|c)?(?:\(?[\[{](.*)[\]}]\)?|\((.*)\))$"
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def split_cells(
    cells: pl.Series, reading: Reading, *, keys_repeat: bool
) -> tuple[RawBaskets, str] | None:
    """Return the items of each cell and words for how, or None if each cell is one item.

    Where many lines share a key, a cell is more likely one item, whatever marks it holds.
    """
    if isinstance(cells.dtype, pl.List | pl.Array):
        return _baskets_of(cells.cast(pl.List(cells.dtype.inner)), is_text=False), ""
    sample = trimmed(plain_values(cells.head(_SAMPLE)).cast(pl.String)).drop_nulls()
    separator = reading.item_separator
    if not separator and (reading.layout == "long" or reading.label is not None or not len(sample)):
        return None
    are_lists = reading.layout == "cell" or is_list_name(cells.name)
    is_bracketed = sample.str.contains(_BRACKETED).all() and (are_lists or not keys_repeat)
    if not (separator or is_bracketed):
        separator = _separator_in(sample, are_lists=are_lists, keys_repeat=keys_repeat)
        if not separator:
            return None
    texts = trimmed(plain_values(cells).cast(pl.String))
    if is_bracketed:
        texts = texts.str.replace(_BRACKETED, "${1}${2}")
    if separator:
        return _baskets_of(texts.str.split(separator), is_text=True), f", split at {separator!r}"
    are_numbers = texts.head(_SAMPLE).str.contains(r"^[\d\s,]*$").all()
    item = r"[^\s,]+" if are_numbers else rf"(?s){QUOTED}|[^\s,][^,]*"
    raw = _baskets_of(texts.str.extract_all(item), is_text=True)
    return replace(raw, names=pl.Series(map(_unquoted, raw.names), dtype=pl.String)), ""


def items_in(text: str) -> list[str]:
    """Split a typed set of items, which may be in braces and quotes as results are printed."""
    found = _ITEM.findall(text.strip().removeprefix("{").removesuffix("}"))
    return [re.sub(r"\\(.)", r"\1", in_quotes) or bare.strip() for in_quotes, bare in found]


def _separator_in(sample: pl.Series, *, are_lists: bool, keys_repeat: bool) -> str | None:
    shares = {m: sample.str.contains(m, literal=True).sum() / len(sample) for m in _SEPARATORS}
    mark = next(m for m, share in shares.items() if 2 * share >= max(shares.values()))
    if keys_repeat and not are_lists:
        if mark in "|;" and shares[mark] > 0.5:
            raise InputError(
                f"Most cells of {quoted(sample.name)} hold {mark!r}. If that divides items, use "
                f'`item_separator="{mark}"`. If each cell is one item, use `format="long"`.'
            )
        return None
    # A stray comma in a column of single names must not make baskets of their halves.
    least = 0.5 if is_item_name(sample.name) else 0.2
    if shares[mark] > (0 if are_lists and not keys_repeat else least):
        return mark
    are_words = (are_lists and not keys_repeat) or sample.str.contains(r"^[\d ]+$").all()
    return " " if are_words and sample.str.contains(" ").any() else None


def _baskets_of(lists: pl.Series, *, is_text: bool) -> RawBaskets:
    items = lists.explode(empty_as_null=False, keep_nulls=False)
    return RawBaskets.of(lists.list.len().fill_null(0).to_numpy(), items, is_text=is_text)


def _unquoted(item: str) -> str:
    if not re.fullmatch(QUOTED, item):
        return item
    with suppress(ValueError):
        return str(json.loads(item))
    return item[1:-1].replace("\\'", "'").replace("\\\\", "\\")
