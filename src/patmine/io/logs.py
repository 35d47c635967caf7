"""Events from a table: a row for each, or all of a sequence's in one cell."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.names import bare
from patmine.data.clock import Clock
from patmine.data.sequences import nested
from patmine.io.cells import split_cells
from patmine.io.columns import Columns, is_list_name
from patmine.io.encode import RawBaskets, as_integers_if_all, plain_values
from patmine.io.events import RawEvents
from patmine.io.extras import classes_of, one_value_each
from patmine.io.keys import key_frame
from patmine.io.reading import Column, Reading
from patmine.io.times import are_times_of_day, day_and_time, holds_dates, ticks_of

_WHO = "sequence|seq|user|customer|client|visitor|patient|account|case|trace|session|visit"
_USUAL_NAMES = {
    "sequence": re.compile(rf"({_WHO})(id|no|nr|number|key)?|[su]id|caseconceptname"),
    "time": re.compile(
        r"(event|time|start)?(time|timestamp|date|datetime)|ts|t|(created|occurred)at"
    ),
    "event": re.compile(r"(event|activity|action|page|item|step)(s|name|type)?|conceptname"),
}


class Roles(NamedTuple):
    """The columns that the user named. No `sequence` at all makes one long sequence."""

    sequence: tuple[Column, ...] | None = None
    time: tuple[Column, ...] | None = None
    event: tuple[Column, ...] | None = None
    target: tuple[Column, ...] | None = None
    time_unit: str | None = None


def usual_columns(names: Sequence[str], role: str) -> list[int]:
    """Return the positions of the columns whose names suggest a role."""
    return [i for i, name in enumerate(names) if _USUAL_NAMES[role].fullmatch(bare(name))]


def read_log(table: Columns, roles: Roles, reading: Reading) -> RawEvents:
    """Read the events, with their sequences in the order of their ids."""
    places = _places(table, roles)
    columns, row_numbers = table.load([place for own in places.values() for place in own])
    check_limit(len(row_numbers), MOST_ENTRIES // 2, "events")
    unread = iter(columns)
    keys, (cells,), times, targets = ([next(unread) for _ in own] for own in places.values())
    times = [day_and_time(*times)] if times[1:] else times
    if roles.time is None and (not times or are_times_of_day(times[0])):
        _check_no_other_dates(table, places)
    cells = _as_lists(cells, reading, keys_repeat=bool(keys))
    is_row_each = isinstance(cells.dtype, pl.List) and not times and roles.sequence is None
    if not (keys or is_row_each or roles.sequence == () or len(table.names) <= len(columns)):
        raise _unnamed(table, "sequence", ' If all rows are one sequence, use `sequence=""`.')
    what = f"by {listed(key.name for key in keys)}" if keys else "from each row"
    order = f"in the order of {quoted(times[0].name)}" if times else "in the order given"
    reading.notes.append(
        f"Read {f'a sequence {what}' if keys or is_row_each else 'one sequence'}, with events from "
        f"{quoted(cells.name)} {order}."
    )
    key_cells, is_kept = key_frame(keys, table.is_text), np.ones(len(cells), bool)
    for column in key_cells:
        is_kept &= column.is_not_null().to_numpy()
    reading.set_aside(int(np.count_nonzero(~is_kept)), "line without a key")
    ticks, clock = None, Clock()
    for column in times:
        all_ticks, clock = ticks_of(column, row_numbers, roles.time_unit, reading)
        has_time = all_ticks.is_not_null().to_numpy()
        reading.set_aside(int(np.count_nonzero(is_kept & ~has_time)), "line with no time")
        is_kept &= has_time
        ticks = all_ticks.filter(is_kept).to_numpy()
    if not len(cells):
        raise InputError("The table has no rows.")
    if not is_kept.any():
        raise InputError(f"No row has a value in {listed(c.name for c in keys + times)}.")
    if not is_kept.all():
        cells, key_cells = cells.filter(is_kept), key_cells.filter(is_kept) if keys else key_cells
    owners, ids = np.arange(len(cells)) * is_row_each, table.index if is_row_each else None
    owners, ids = _owners(key_cells, table.is_text) if keys else (owners, ids)
    n_sequences, classes = int(owners.max()) + 1, None
    for column in targets:
        values = classes_of(column.filter(is_kept), table.is_text, reading)
        lines = pl.DataFrame({"owner": owners, "row": row_numbers[is_kept], "value": values})
        firsts = one_value_each(lines, column.name, "target", "sequence")
        classes = values.clear(n_sequences).scatter(firsts["owner"], firsts["value"])
    if isinstance(cells.dtype, pl.List) and not times:
        lengths, cells = _exploded(cells)
        owners = np.repeat(owners, lengths)
    is_several = isinstance(cells.dtype, pl.List)
    lengths, cells = _exploded(cells) if is_several else (np.ones(len(cells), np.int64), cells)
    is_text = table.is_text or reading.item_separator is not None
    items = RawBaskets.of(lengths, cells, is_text=is_text)
    target = targets[0].name if targets else None
    return RawEvents(items, owners, n_sequences, ids, ticks, clock, classes, target)


def _places(table: Columns, roles: Roles) -> dict[str, list[int]]:
    """Find the columns of each role: those that were named, or else the one with a usual name."""
    named = {role: getattr(roles, role) for role in ("sequence", "event", "time", "target")}
    places = {role: [*map(table.position, own or ())] for role, own in named.items()}
    taken = [place for own in places.values() for place in own]
    if len(set(taken)) < len(taken):
        twice = table.names[max(taken, key=taken.count)]
        raise InputError(f"Column {quoted(twice)} was named twice. Give each role its own.")
    for role in (role for role in _USUAL_NAMES if named[role] is None):
        places[role] = [p for p in usual_columns(table.names, role) if p not in taken]
        names = sorted((bare(table.names[place]), place) for place in places[role])
        if [name for name, _ in names] == ["date", "time"]:
            places[role] = [place for _, place in names]
        elif len(places[role]) > 1:
            rivals = listed((table.names[place] for place in places[role]), "or")
            raise InputError(f"The {role} may be in {rivals}. Name its column in `{role}=`.")
    if places["time"][2:]:
        raise OptionError("`time=` names one column, or one of dates and one of times of day.")
    if not places["event"]:
        raise _unnamed(table, "event", " `sequence=` and `time=` name the others.")
    return places


def _check_no_other_dates(table: Columns, places: dict[str, list[int]]) -> None:
    """Refuse to take the rows' order, or times of day alone, beside a column of dates."""
    others = sorted({*range(len(table.names))}.difference(*places.values()))
    for column in filter(holds_dates, table.load(others)[0] if others else ()):
        names = [column.name, *(table.names[place] for place in places["time"])]
        raise InputError(
            f"Column {quoted(column.name)} holds dates. If they order the events, name "
            f'{listed(names, "and then")} in `time=`. To keep the rows in order, use `time=""`.'
        )


def _unnamed(table: Columns, role: str, more: str) -> InputError:
    return InputError(
        f"The table has the columns {listed(table.names)}. Name the one of the {role} in "
        f"`{role}=`.{more}"
    )


def _as_lists(cells: pl.Series, reading: Reading, *, keys_repeat: bool) -> pl.Series:
    if reading.layout == "strings":
        return cells.cast(pl.String).str.extract_all(r"\S")
    if reading.item_separator and not cells.dtype.is_nested():
        return cells.cast(pl.String).str.split(reading.item_separator)
    is_plural = cells.dtype == pl.String and is_list_name(cells.name)
    if is_plural and (split := split_cells(cells, reading, keys_repeat=keys_repeat)):
        raw, how = split
        reading.notes.append(f"Read several items in each cell of {quoted(cells.name)}{how}.")
        return nested(raw.rows.offsets, raw.names.gather(raw.rows.values)).rename(cells.name)
    return cells.arr.to_list() if cells.dtype == pl.Array else cells


def _exploded(lists: pl.Series) -> tuple[Array, pl.Series]:
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    return lists.list.len().fill_null(0).to_numpy(), values


def _owners(keys: pl.DataFrame, is_text: bool) -> tuple[Array, pl.Series]:
    """Number the keys in rising order, so that the order of the rows does not matter."""
    first = keys.to_series()
    if keys.width == 1 and first.dtype in (pl.Int32, pl.UInt32, pl.Int64):
        numbers = first.to_numpy()
        if int(numbers.max()) - int(least := numbers.min()) < 4 * len(numbers):
            # Numbers that lie close together need no hashing.
            places = numbers - least
            is_used = np.zeros(places.max() + 1, bool)
            is_used[places] = True
            own = np.flatnonzero(is_used).astype(numbers.dtype) + least
            return (np.cumsum(is_used, dtype=np.int32) - 1)[places], pl.Series(first.name, own)
    keys = pl.DataFrame(
        plain_values(k) if k.dtype in (pl.Categorical, pl.Enum) else k for k in keys
    )
    distinct = keys.unique()
    ids = pl.DataFrame(map(as_integers_if_all, distinct)) if is_text else distinct
    if ids.n_unique() < len(ids):  # 7 beside 7.0
        keys = pl.DataFrame(map(as_integers_if_all, keys))
        ids = distinct = ids.unique()
    order = ids.select(pl.arg_sort_by(ids.columns)).to_series()
    numbered = distinct[order].with_row_index("\0")
    owners = keys.join(numbered, keys.columns, "left", maintain_order="left")["\0"]
    ids = ids[order]
    return (
        owners.cast(pl.Int32).to_numpy(),
        ids.to_series() if ids.width == 1 else ids.to_struct("sequence"),
    )
