"""Phrases that are labelled good or bad."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from patmine.core.errors import InputError, quoted
from patmine.io.reading import Reading
from patmine.io.source import decode, read_source

_VERDICTS = dict.fromkeys(["1", "1.0", "true", "yes", "good"], True)
_VERDICTS |= dict.fromkeys(["0", "0.0", "false", "no", "bad"], False)
_MARKS = " \t,;|\"'"
_LINE = re.compile(r"(.*)[\s,;|]\W*([\w.]+)")


def read_labels(given: Any) -> dict[str, bool]:
    """Read a mapping, pairs, a frame of two columns, or a file with a pair on each line."""
    labels: dict[str, bool] = {}
    for pair in _pairs(given):
        verdict = _verdict(pair[1]) if isinstance(pair, tuple | list) and len(pair) == 2 else None
        if verdict is None or not isinstance(pair[0], str):
            raise InputError(f"A label is a phrase and then 1 or 0, not {quoted(pair)}.")
        if labels.setdefault(pair[0], verdict) != verdict:
            raise InputError(f"The phrase {quoted(pair[0])} is labelled both good and bad.")
    if not labels:
        raise InputError("`labels=` holds no phrase with a 1 or a 0.")
    return labels


def _verdict(label: Any) -> bool | None:
    return _VERDICTS.get(str(label).strip().lower())


def _pairs(given: Any) -> Iterable[Any]:
    if isinstance(given, str | PathLike):
        text = decode(read_source(given).content, Reading())
        lines = filter(None, (line.strip(_MARKS) for line in text.split("\n")))
        pairs = [
            (m[1].strip(_MARKS), m[2]) if (m := _LINE.fullmatch(s)) else (s, "") for s in lines
        ]
        # What stands above the first label is a title or a header.
        first = next((i for i, pair in enumerate(pairs) if _verdict(pair[1]) is not None), 0)
        return pairs[first:]
    if hasattr(given, "columns"):
        return zip(*(given[name] for name in given.columns), strict=True)
    if isinstance(given, Mapping):
        return given.items()
    return given if isinstance(given, Iterable) else [given]
