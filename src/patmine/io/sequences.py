"""`read_sequences`: the one way in for event logs and sequences."""

import inspect
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import choice
from patmine.data import journeys
from patmine.data.clock import SECONDS, length_of_time
from patmine.data.sequences import Sequences
from patmine.io.columns import Columns
from patmine.io.delimited import Delimited, without_preamble
from patmine.io.events import RawEvents, in_order
from patmine.io.extras import classes_of, in_order_of
from patmine.io.lists import column_of, read_lists
from patmine.io.logs import Roles, read_log, usual_columns
from patmine.io.objects import cells_of
from patmine.io.opening import Text, open_table, opened
from patmine.io.reading import (
    FILE_TYPES,
    SAME_FORMAT,
    Column,
    Reading,
    check_not_late,
    checked_column,
    checked_columns,
    with_file_keywords,
)
from patmine.io.sequence_text import TEXT_READERS, layout_of, read_strings
from patmine.io.source import decode, read_source
from patmine.io.times import ticks_of

LAYOUTS = ("log", *TEXT_READERS)


@with_file_keywords
def read_sequences(
    data: Any,
    *,
    format: str = "auto",
    sequence: str | int | Sequence[str | int] | None = None,
    time: str | int | Sequence[str | int] | None = None,
    event: str | int | None = None,
    target: str | int | Iterable[Any] | None = None,
    target_file: str | None = None,
    ties: Literal["merge", "order"] = "merge",
    idle_gap: Any = None,
    count_by: Literal["visit", "user"] = "visit",
    collapse_repeats: bool = False,
    before: str | int | Iterable[str | int] | None = None,
    observe: Literal["events", "time"] = "events",
    time_unit: Literal["d", "h", "m", "s", "ms", "us", "ns"] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    ignore_case: bool = False,
    separator: str | None = None,
    item_separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Sequences:
    """Read sequences from an event log, a text file, strings or lists.

    The result's `notes` say how the data was read and what was set aside.

    Parameters
    ----------
    data
        A path, "-" for standard input, an open file, a frame or records. Or a list, or a mapping
        from ids, of strings, of lists of events, or of lists of lists of items.
    format
        The layout: log, spmf, fasta, lines (of events with a separator) or strings (of letters).
        Or the type of file: csv, tsv, parquet, json, jsonl or excel.
    sequence
        The column, or columns, that say whose event a row is. A name, or a number from 1. With "",
        all rows are one sequence. By default the column with a usual name, such as user_id.
    time
        The column of dates, times or numbers that orders the events, or one of dates and one of
        times of day. With "", the rows are in order. By default the one with a usual name.
    event
        The column that names the event. By default the one with a usual name, such as action.
    target
        The column with each sequence's class. In Python, also the classes themselves.
    target_file
        A file with the class of each sequence, one on a line.
    ties
        Whether events at the same time merge into one of several items, or keep the rows' order.
    idle_gap
        A longer pause than this, such as "30m", starts a new visit.
    count_by
        With `idle_gap=`, whether each visit counts, or each user who has a visit with the pattern.
    collapse_repeats
        Keep only the first of a run of equal events.
    before
        An outcome event, such as "cancel". Sequences are cut before it, and have it as their class.
        Those without it are the other class, and are observed for as long.
    observe
        With `before=`, whether the two classes are cut to as many events, or to as much time.
    time_unit
        What a time of 1 means, if times are numbers. Limits can then be written like "10m".
    date_order
        The order of day, month and year, where dates like 01/02/2024 leave it in doubt.
    ignore_case
        Merge events that differ only in letter case, under their commonest spelling.
    item_separator
        The text that divides a cell: into items at one time or, with no times, into events.

    Examples
    --------
    >>> log = {"user": [1, 2, 1], "time": [9, 5, 3], "event": ["buy", "view", "view"]}
    >>> read_sequences(log).to_polars()["events"].to_list()
    [[['view'], ['buy']], [['view']]]
    """
    given = dict(locals())
    if isinstance(data, Sequences):
        check_not_late(read_sequences, given, _AFTER_READING, "sequences")
    format = choice("format", SAME_FORMAT.get(format, format), ("auto", *LAYOUTS, *FILE_TYPES))
    reading = Reading(
        layout=format if format in LAYOUTS else None,
        file_type=format if format in FILE_TYPES else None,
        decimal=decimal,
        date_order=date_order,
        ignore_case=ignore_case,
        separator=separator,
        item_separator=item_separator,
        header=header,
        skip_rows=skip_rows,
        sheet=sheet,
        encoding=encoding,
    )
    if sum(source is not None for source in (target, target_file, before)) > 1:
        raise OptionError("The classes come from one of `target=`, `target_file=` and `before=`.")
    is_column = isinstance(target, str) or not isinstance(target, Iterable)
    roles = Roles(
        _columns("sequence", sequence),
        _columns("time", time),
        _columns("event", checked_column(event)),
        _columns("target", target if is_column else None),
        time_unit and choice("time_unit", time_unit, SECONDS),
    )
    if not isinstance(data, Sequences):
        raw = _raw(opened(data, reading), roles, reading)
        is_by_position = target_file is not None or not (is_column or hasattr(target, "keys"))
        if is_by_position and raw.is_shuffled:
            raise OptionError(
                "The log is not in the order of its ids, so a list of classes could be in either "
                "order. Name a column in `target=`, or give a mapping from ids."
            )
        data = in_order(
            raw, reading, merges_ties=choice("ties", ties, ("merge", "order")) == "merge"
        )
    elif roles.target and str(roles.target[0]).casefold() != str(data.target).casefold():
        raise OptionError("Sequences have no columns now. Give `target=` to `read_sequences`.")
    found: Sequences = data
    if target_file is not None:
        lines = decode(read_source(target_file).content, reading).strip().split("\n")
        found = _with_classes(found, pl.Series(lines), "target_file", reading)
    elif not is_column:
        found = _with_classes(found, in_order_of(found, target), "target", reading)
    counts_users = choice("count_by", count_by, ("visit", "user")) == "user"
    if idle_gap is not None:
        found = journeys.in_visits(found, idle_gap, counts_users=counts_users)
    if collapse_repeats:
        found = journeys.without_repeats(found)
    in_time = choice("observe", observe, ("events", "time")) == "time"
    found = found if before is None else journeys.before_outcome(found, before, in_time=in_time)
    settled = {"sequence": roles.sequence, "time": roles.time, "before": found.before or None}
    given |= {name: own if own is None else list(own) for name, own in settled.items()}
    given |= {"event": checked_column(event), "target": roles.target and found.target}
    given["idle_gap"] = None if idle_gap is None else length_of_time("idle_gap", idle_gap)
    defaults = inspect.signature(read_sequences).parameters
    options = {name: given[name] for name in _REMEMBERED if given[name] != defaults[name].default}
    return (
        found
        if options.items() <= found.options.items()
        else replace(found, options=found.options | options)
    )


_AFTER_READING = {"data", "target", "target_file", "idle_gap", "count_by", "collapse_repeats"}
_AFTER_READING |= {"before", "observe"}
_COLUMNS = ("sequence", "time", "event", "target")
_REMEMBERED = [*_COLUMNS, "ties", "idle_gap", "count_by", "collapse_repeats", "before", "observe"]
_REMEMBERED += ["time_unit", "date_order", "ignore_case", "item_separator"]


def read_sequences_like(data: Any, options: dict[str, Any], *, with_classes: bool) -> Sequences:
    """Read new data with the `options` of earlier data. Without classes, an outcome only cuts."""
    options = dict(options)
    outcome, observe = options.pop("before", None), options.pop("observe", "events")
    are_lists = isinstance(data, list | tuple) and not (data and isinstance(data[0], Mapping))
    if isinstance(data, Sequences):
        options = {}
    elif are_lists and isinstance(options.get("event", ""), str):
        options = {name: value for name, value in options.items() if name not in _COLUMNS}
    if not with_classes:
        options.pop("target", None)
    found = read_sequences(data, **options)
    if not outcome or found.before:
        return found
    if with_classes:
        return read_sequences(found, before=outcome, observe=observe)
    return journeys.cut_before(found, found.events.match(pl.Series(outcome)))[0]


def _columns(option: str, given: Any) -> tuple[Column, ...] | None:
    return None if given is None else tuple(c for c in checked_columns(option, given) if c != "")


def _raw(data: Any, roles: Roles, reading: Reading) -> RawEvents:
    has_columns = roles._replace(time_unit=None) != Roles() or reading.layout == "log"
    if hasattr(data, "reset_index") and hasattr(data, "columns"):
        data = _with_index(data)
    if isinstance(data, Text):
        text, reading.separator, first_line = without_preamble(data.text, reading)
        layout = reading.layout or layout_of(text, data.suffix, reading)
        if layout in TEXT_READERS and not has_columns:
            raw = TEXT_READERS[layout](text, first_line, reading)
            if raw.times is None:
                return raw
            return replace(
                raw, clock=ticks_of(pl.Series([0]), raw.owners, roles.time_unit, reading)[1]
            )
        if layout in ("spmf", "fasta") and (reading.layout or roles.event is None):
            raise OptionError("This text has no columns. Its classes can be in `target_file=`.")
    elif isinstance(data, Mapping):
        if not (has_columns or usual_columns([*map(str, data)], "event")):
            keys: pl.Series | None = column_of("sequence", list(data))
            return replace(_of_objects(list(data.values()), reading), keys=keys)
    elif not isinstance(data, Columns | Delimited | pl.LazyFrame) and not hasattr(data, "columns"):
        if not isinstance(data, Iterable) or isinstance(data, bytes):
            raise InputError(f"Cannot read sequences from {quoted(data)}. Give a file or lists.")
        if hasattr(data, "origin") and hasattr(data, "parts"):
            raise InputError("These are mined patterns. Give the data that was mined.")
        rows = data.to_list() if hasattr(data, "to_list") else list(data)
        if not (has_columns or (rows and isinstance(rows[0], Mapping))):
            keys = column_of("sequence", list(data.keys())) if hasattr(data, "keys") else None
            return replace(_of_objects(rows, reading), keys=keys)
        data = [row if isinstance(row, Mapping) else _as_record(row) for row in rows]
    return read_log(open_table(data, reading), roles, reading)


def _with_index(frame: Any) -> Any:
    """Make columns of a pandas index that has names or times, and write periods as their starts."""
    if frame.index.names == [None] and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("time")
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    periods = [name for name, dtype in frame.dtypes.items() if str(dtype).startswith("period")]
    return frame.assign(**{name: frame[name].dt.start_time for name in periods})


def _as_record(row: Any) -> dict[Any, Any]:
    return dict(zip(getattr(row, "_fields", range(1, 2**31)), cells_of(row), strict=False))


def _of_objects(rows: list[Any], reading: Reading) -> RawEvents:
    """Read strings, lists of events, or lists in which an event is a list of items."""
    if rows and all(isinstance(row, str) for row in rows):
        if not reading.item_separator:
            reading.notes.append(
                "Read each string as a sequence, with an event for each character."
            )
            return read_strings(rows)
        rows = [row.split(reading.item_separator) for row in rows]
    for position, row in enumerate(rows if {*map(type, rows)} - {list, tuple} else ()):
        if isinstance(row, str | bytes | Set | Mapping) or not isinstance(row, Iterable):
            raise InputError(
                f"Sequence {position} is {quoted(row)}, not a list of events in order. Give each "
                "as a list, such as ['view', 'buy']."
            )
        rows[position] = row.tolist() if isinstance(row, np.ndarray) else list(row)
    kinds = {*map(type, chain.from_iterable(rows))}
    several = {
        kind for kind in kinds if issubclass(kind, Iterable) and kind not in (str, np.str_, bytes)
    }
    if not several:
        return RawEvents.of_rows(read_lists(rows))
    events = (event if type(event) in several else [event] for event in chain.from_iterable(rows))
    return RawEvents(
        read_lists(events), np.repeat(np.arange(len(rows)), [*map(len, rows)]), len(rows)
    )


def _with_classes(data: Sequences, values: Any, option: str, reading: Reading) -> Sequences:
    column = values if isinstance(values, pl.Series) else column_of("class", list(values))
    if len(column) != len(data):
        hint = " In a log, name a column, or give a mapping from ids." * (data.keys is not None)
        given, needed = counted(len(column), "value"), counted(len(data), "sequence")
        raise OptionError(f"`{option}=` has {given}, for {needed}.{hint}")
    classes = classes_of(column.rename("class"), option == "target_file", reading)
    return replace(data, classes=classes, target=None, before=())
