"""Choosing the reader for a command that takes both baskets and tables."""

import inspect
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from patmine.cli.messages import say
from patmine.cli.signatures import Keywords
from patmine.core.errors import OptionError
from patmine.data.baskets import Baskets
from patmine.data.graphs import Graphs
from patmine.data.sequences import Sequences
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.columns import LayoutInDoubt
from patmine.io.graphs import LAYOUTS as OF_GRAPHS
from patmine.io.graphs import holds_graphs, read_graphs
from patmine.io.reading import LAYOUTS
from patmine.io.sequences import LAYOUTS as OF_SEQUENCES
from patmine.io.sequences import read_sequences
from patmine.io.source import read_source
from patmine.io.spmf import HoldsSequences
from patmine.io.table import read_table

_OF_BASKETS, _OF_TABLES = (set(inspect.signature(f).parameters) for f in (read_baskets, read_table))
_OF_LOGS = set(inspect.signature(read_sequences).parameters)
_ROLES = ("weight", "target")


def read_as_baskets(file: str, options: Keywords) -> Baskets:
    """Read baskets, or the rows of a table as conditions."""
    if not _ask_for_table(options):
        return read_baskets(file, **options)
    roles = {role: options[role] for role in _ROLES if role in options}
    return read_baskets(_read_table(file, options), **roles)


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
        if options.keys() - _OF_TABLES - {*_ROLES}:
            raise
        say("Read this as a table. For baskets, name `basket=` and `item=`, or a `format=`.")
    return _read_table(source if source is file else io.BytesIO(source.getvalue()), options)


def read_any(file: str, options: Keywords) -> Baskets | Table | Sequences | Graphs:
    """Read graphs or sequences if the options or the file ask for them, else as `read_either`."""
    of_graphs = options.keys() - _OF_BASKETS - _OF_TABLES - _OF_LOGS
    if of_graphs or options.get("format") in OF_GRAPHS or holds_graphs(file):
        for name in sorted(options.keys() - inspect.signature(read_graphs).parameters.keys()):
            raise OptionError(f"`{name}=` is not for graphs.")
        return read_graphs(file, **options)
    of_logs = options.keys() - _OF_BASKETS - _OF_TABLES
    if not (of_logs or options.get("format") in {*OF_SEQUENCES} - {*LAYOUTS}):
        with suppress(*[HoldsSequences] * Path(file).is_file()):
            return read_either(file, options)
    for name in sorted(options.keys() - _OF_LOGS):
        raise OptionError(f"`{name}=` is not for sequences.")
    return read_sequences(file, **options)


def read_for_contrast(file: str, options: Keywords, target: str | None) -> Baskets | Table:
    """Read a table, unless the options are those of baskets. Without a target, the file decides."""
    if target is None:
        return read_either(file, options)
    if options.keys() - _OF_TABLES or options.get("format") in LAYOUTS:
        return read_as_baskets(file, options | {"target": target})
    return _read_table(file, options)


def _ask_for_table(options: Keywords) -> bool:
    return options.get("format") == "table" or bool(options.keys() - _OF_BASKETS)


def _read_table(source: Any, options: Keywords) -> Table:
    for name in sorted(options.keys() - _OF_TABLES - {*_ROLES}):
        raise OptionError(f"`{name}=` is for baskets, but the other options are for a table.")
    return read_table(source, **{name: options[name] for name in options.keys() & _OF_TABLES})
