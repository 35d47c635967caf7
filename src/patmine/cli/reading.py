"""Choosing the reader for a command that takes both baskets and tables."""

import inspect
import io
from pathlib import Path
from typing import Any

from patmine.cli.messages import say
from patmine.cli.signatures import Keywords
from patmine.core.errors import OptionError
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.columns import LayoutInDoubt
from patmine.io.reading import LAYOUTS
from patmine.io.source import read_source
from patmine.io.table import read_table

OF_BASKETS, OF_TABLES = (set(inspect.signature(f).parameters) for f in (read_baskets, read_table))
_ROLES = ("weight", "target")


def read_as_baskets(file: str, options: Keywords) -> Baskets:
    """Read baskets, or the rows of a table as conditions."""
    if not _ask_for_table(options):
        return read_baskets(file, **options)
    roles = {role: options[role] for role in _ROLES if role in options}
    return read_baskets(_read_table(file, options), **roles)


def read_aloud(file: str, reading: Keywords) -> Baskets:
    """Read as `read_as_baskets` does, and say how."""
    baskets = read_as_baskets(file, reading)
    say(repr(baskets))
    return baskets


def read_either(file: str, options: Keywords) -> Baskets | Table:
    """Read baskets, but a table if the options ask for one or the columns are not baskets."""
    if _ask_for_table(options):
        return _read_table(file, options)
    # A pipe can be read only once.
    source: Any = file
    if file == "-" or Path(file).is_fifo():
        source = io.BytesIO(read_source(file).content)  # type: ignore[arg-type]
    try:
        baskets = read_baskets(source, **options)
        if not baskets.vocabulary.are_conditions:
            return baskets
    except LayoutInDoubt:
        if options.keys() - OF_TABLES - {*_ROLES}:
            raise
        say("Read this as a table. For baskets, name `basket=` and `item=`, or a `format=`.")
    return _read_table(source if source is file else io.BytesIO(source.getvalue()), options)


def read_for_contrast(file: str, options: Keywords, target: str | None) -> Baskets | Table:
    """Read a table, unless the options are those of baskets. Without a target, the file decides."""
    if target is None:
        return read_either(file, options)
    if options.keys() - OF_TABLES or options.get("format") in LAYOUTS:
        return read_as_baskets(file, options | {"target": target})
    return _read_table(file, options)


def _ask_for_table(options: Keywords) -> bool:
    return options.get("format") == "table" or bool(options.keys() - OF_BASKETS)


def _read_table(source: Any, options: Keywords) -> Table:
    for name in sorted(options.keys() - OF_TABLES - {*_ROLES}):
        raise OptionError(f"`{name}=` is for baskets, but the other options are for a table.")
    return read_table(source, **{name: options[name] for name in options.keys() & OF_TABLES})
