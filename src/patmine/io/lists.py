"""Baskets from Python objects: any iterable of iterables, read in one pass."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, count, islice
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from patmine.core.errors import InputError, quoted
from patmine.core.limits import MOST_ENTRIES, MOST_ITEMS, check_limit
from patmine.core.ragged import Ragged
from patmine.io.encode import RawBaskets

_BATCH = 1 << 14
_SIZED = {list, tuple, set, frozenset, range}


def read_lists(baskets: Iterable[Any], *, is_text: bool = False) -> RawBaskets:
    """Read baskets that are each an iterable of items."""
    positions: defaultdict[Any, int] = defaultdict(count().__next__)
    lengths, values = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
    unread, rows, entries = iter(baskets), 0, 0
    while batch := list(islice(unread, _BATCH)):
        if not set(map(type, batch)) <= _SIZED:
            batch = [_items_of(basket, rows + i) for i, basket in enumerate(batch)]
        rows, entries = rows + len(batch), entries + sum(map(len, batch))
        check_limit(rows + entries, MOST_ENTRIES, "baskets and items in them")
        lengths.append(np.fromiter(map(len, batch), np.int64, len(batch)))
        try:
            items = map(positions.__getitem__, chain.from_iterable(batch))
            values.append(np.fromiter(items, np.int32, lengths[-1].sum()))
        except TypeError:
            nested = next((i for i in chain(*batch) if not isinstance(i, Hashable)), batch)
            raise InputError(
                f"An item must be a name or a number, not {quoted(nested)}. Flatten nested data to "
                "a record for each line."
            ) from None
        check_limit(len(positions), MOST_ITEMS, "different items")
    found = Ragged.from_lengths(np.concatenate(lengths), np.concatenate(values))
    return RawBaskets(found, _names(list(positions)), is_text=is_text)


def read_keyed_lists(baskets: Mapping[Any, Any]) -> RawBaskets:
    """Read a mapping from each basket's id to its items."""
    return replace(read_lists(baskets.values()), keys=column_of("basket", list(baskets)))


def column_of(name: str, values: list[Any]) -> pl.Series:
    """Make a column of Python values by the rules for items. The values may be lists of items."""
    is_list = [
        issubclass(t, Iterable) and not issubclass(t, str | bytes) for t in set(map(type, values))
    ]
    if any(is_list):
        raw = read_lists([] if _is_missing(value) else value for value in values)
        items = raw.names.gather(raw.rows.values).to_arrow()
        return pl.Series(name, raw.rows.to_arrow(items))
    raw = read_lists([values])
    return raw.names.gather(raw.rows.values).rename(name)


def _items_of(basket: Any, position: int) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise InputError(
            f"Basket {position} is {quoted(basket)}, not a list of items. Give each basket as a "
            "list, such as ['tea', 'jam']."
        )
    items: list[Any] = basket.tolist() if isinstance(basket, np.ndarray) else list(basket)
    return items


def _is_missing(item: Any) -> bool:
    is_nan = isinstance(item, Real) and item != item
    return item is None or is_nan or type(item).__name__ in ("NAType", "NaTType")


def _names(items: list[Any]) -> pl.Series:
    """Return distinct items as integers if all are whole numbers, and otherwise as texts."""
    plain = [_plain(item) for item in items]
    if not any(isinstance(item, str) for item in plain):
        return pl.Series("item", plain, pl.Int64)
    texts = [None if item is None else str(item) for item in plain]
    first_with: dict[str | None, Any] = {}
    for item, text in zip(items, texts, strict=True):
        if text is not None and first_with.setdefault(text, item) is not item:
            raise InputError(
                f"The items {quoted(first_with[text])} and {quoted(item)} would look the same. "
                "Make them one type."
            )
    try:
        return pl.Series("item", texts, pl.String)
    except (UnicodeError, TypeError):
        raise InputError("An item's name is not valid Unicode.") from None


def _plain(item: Any) -> int | str | None:
    if isinstance(item, str):
        return item
    if _is_missing(item):
        return None
    is_whole = isinstance(item, Integral) or (isinstance(item, Real) and float(item).is_integer())
    if is_whole and not isinstance(item, bool) and -(2**63) <= item < 2**63:
        return int(item)
    return str(item)
