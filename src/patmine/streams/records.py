"""One record of a stream, from its bytes to a basket."""

import csv
import json
import math
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from numbers import Integral, Real
from typing import Any, NamedTuple

from patmine.core.errors import InputError, listed, quoted

BLANK = object()
MOST_RECORD_BYTES = 1 << 24
_SPACES = " \t\r\n"
_ITEM_TYPES = {int, str}


class Fields(list[str]):
    """The cells of a line of text, which does not say that 7 is an integer."""


class Event(NamedTuple):
    """A basket that arrives, or is deleted."""

    items: list[Any]
    time: Any = None
    is_deleted: bool = False


def decoded(record: Any, separator: str | None) -> Any:
    """Parse bytes as JSON or, given a separator, bytes or a text as cells. Others stay as is."""
    if isinstance(record, str) and separator:
        record = record.rstrip("\r\n").encode(errors="surrogatepass")
    if not isinstance(record, bytes):
        return record
    if len(record) > MOST_RECORD_BYTES:
        raise InputError(f"It passes the limit of {MOST_RECORD_BYTES:,} bytes.")
    try:
        text = record.decode().removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{quoted(record)} is not UTF-8.") from None
    if "\0" in text:  # the lines of UTF-16 can pass for UTF-8
        raise InputError(f"{quoted(record)} is not UTF-8.")
    if not text.strip(_SPACES + separator if separator else _SPACES):
        return BLANK
    try:
        return json.loads(text) if separator is None else _fields(text, separator)
    except csv.Error:
        raise InputError(f"{quoted(text)} has a quote or a line break out of place.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{quoted(text)} is not JSON. Plain text needs `separator=`.") from None


def _fields(text: str, separator: str) -> Fields:
    if '"' not in text and "\r" not in text:
        return Fields(text.split(None if separator == " " else separator))
    return Fields(next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)))


def event_of(record: Any) -> Event:
    """Check a list of items, or a mapping with "items" and perhaps "time" and "delete"."""
    if isinstance(record, list) or not isinstance(record, Mapping):  # the first test is far quicker
        return Event(checked_items(record))
    if "items" not in record:
        raise InputError(f"It has no field 'items', only {listed(record, most=5) or 'braces'}.")
    if (is_deleted := record.get("delete")) not in (None, True, False):
        raise InputError(f"'delete' is true or false, not {quoted(is_deleted)}.")
    return Event(checked_items(record["items"]), record.get("time"), bool(is_deleted))


def checked_items(basket: Any) -> list[Any]:
    """Return a basket as a list of texts and integers."""
    if type(basket) is Fields:
        return basket
    if type(basket) is not list:
        if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
            raise InputError(f"{quoted(basket)} is not a list of items.")
        return checked_items(list(basket))
    if not (types := set(map(type, basket))) <= _ITEM_TYPES:
        return checked_items([_item(item) for item in basket if item is not None])
    if str in types:
        check_unicode("".join(map(str, basket)))
    return basket


def check_unicode(text: str) -> None:
    """Refuse the half of a character that JSON can spell."""
    try:
        text.encode()
    except UnicodeError:
        raise InputError(f"{quoted(text)} is not valid Unicode.") from None


def _item(item: Any) -> int | str:
    if isinstance(item, str):
        return str(item)
    is_whole = isinstance(item, Integral) or (isinstance(item, float) and item.is_integer())
    if isinstance(item, bool) or not is_whole:
        raise InputError(f"An item is a text or a whole number, not {quoted(item)}.")
    return int(item)


def seconds_of(time: Any) -> float:
    """Return a number as it is, and a moment as seconds from 1970. With no zone, it is in UTC.

    Examples
    --------
    >>> seconds_of("1970-01-02T00:00:30"), seconds_of(7)
    (86430.0, 7.0)
    """
    try:
        if isinstance(time, Real) and not isinstance(time, bool):
            if math.isfinite(time):
                return float(time)
        elif isinstance(time, date) or not str(time).isdecimal():
            moment = datetime.fromisoformat(str(time))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"A time is a number, or like 2024-03-01T12:00:00, not {quoted(time)}.")
