"""Events as any source gives them, and the last step of reading them: putting them in order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.errors import counted
from patmine.core.kernel import kernel
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.data.clock import Clock
from patmine.data.sequences import Sequences
from patmine.io.encode import RawBaskets, encode
from patmine.io.reading import Reading

_SHORT = 200


@dataclass(frozen=True, eq=False)
class RawEvents:
    """Events in the order of the source, each with its items and the sequence that owns it."""

    items: RawBaskets
    owners: Array
    n_sequences: int
    keys: pl.Series | None = None
    times: Int64s | None = None
    clock: Clock = Clock()  # noqa: RUF009
    classes: pl.Series | None = None
    target: str | None = None

    @property
    def is_shuffled(self) -> bool:
        """Whether some sequence first appears after a later one."""
        firsts = np.unique(self.owners, return_index=True)[1]
        return bool((np.diff(firsts) < 0).any())

    @classmethod
    def of_rows(cls, rows: RawBaskets) -> RawEvents:
        """Make a sequence of each row, with an event for each of its items."""
        singles = Ragged(np.arange(len(rows.rows.values) + 1), rows.rows.values)
        items = RawBaskets(singles, rows.names, is_text=rows.is_text)
        return cls(items, rows.rows.owners, len(rows.rows), rows.keys)


def in_order(raw: RawEvents, reading: Reading, *, merges_ties: bool) -> Sequences:
    """Sort events by sequence and time, settle their ties, and encode their items."""
    items, owners, times = raw.items, raw.owners, raw.times
    if (ordered := _ordered(owners, times)) is not None:
        order, owners, times = ordered
        if len(items.rows.values) == len(items.rows) == np.count_nonzero(items.rows.lengths):
            items.rows.values[:] = items.rows.values[order]
        else:
            items = items.take(order)
    if times is not None:
        is_new = np.append(True, (times[1:] != times[:-1]) | (owners[1:] != owners[:-1]))
        if ties := int(np.count_nonzero(~is_new)):
            tied = f"Found {counted(ties, 'event')} at the same time as the one before"
            reading.notes.append(
                f'{tied}, and made each tie one event. `ties="order"` keeps the order of the rows.'
                if merges_ties
                else f"{tied}, and kept the order of the rows."
            )
        if ties and merges_ties:
            firsts = np.flatnonzero(is_new)
            items = items.joined(np.append(firsts, len(times)))
            owners, times = owners[firsts], times[firsts]
    data = Sequences(
        events=encode(items, reading, "event"),
        starts=np.searchsorted(owners, np.arange(raw.n_sequences + 1, dtype=owners.dtype)),
        times=times,
        clock=raw.clock,
        keys=raw.keys,
        classes=raw.classes,
        target=raw.target,
    )
    if not (is_filled := data.events.rows.lengths > 0).all():
        reading.set_aside(int(np.count_nonzero(~is_filled)), "event with no name")
        data = data.keeping(is_filled)
    if empty := int(np.count_nonzero(data.lengths == 0)):
        reading.notes.append(f"Kept {counted(empty, 'empty sequence')}.")
    return data.noting(*reading.notes)


def _ordered(owners: Array, times: Int64s | None) -> tuple[Array, Array, Int64s | None] | None:
    """Sort by owner and then time, keeping ties in order. Return the order too, if it changes."""
    is_grouped = not (owners[1:] < owners[:-1]).any()
    if is_grouped and (times is None or not len(_falls(owners, times))):
        return None
    order = np.arange(len(owners))
    if not is_grouped:
        # NumPy sorts plain numbers many times faster than it finds an order.
        order |= owners.astype(np.int64) << 32
        order.sort()
        owners, order = (order >> 32).astype(np.int32), order & LOW
    if times is None:
        return order, owners, None
    times = times[order]
    _sort_short_runs(int32s(owners), times, order)
    for owner in np.unique(owners[_falls(owners, times)]):
        own = slice(*owners.searchsorted(np.array([owner, owner + 1], owners.dtype)))
        by_time = np.argsort(times[own], kind="stable")
        times[own], order[own] = times[own][by_time], order[own][by_time]
    return order, owners, times


def _falls(owners: Array, times: Int64s) -> Array:
    return np.flatnonzero((times[1:] < times[:-1]) & (owners[1:] == owners[:-1]))


@kernel
def _sort_short_runs(owners: Int32s, times: Int64s, order: Int64s) -> None:
    """Sort by insertion the first events of each sequence. A call for each would take longer."""
    start = 0
    for event in range(len(owners)):
        start = start if owners[event] == owners[start] else event
        time, source, place = times[event], order[event], event
        while event - start < _SHORT and place > start and times[place - 1] > time:
            times[place], order[place], place = times[place - 1], order[place - 1], place - 1
        times[place], order[place] = time, source
