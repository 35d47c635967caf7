"""Events as any source gives them, and the last step of reading them: putting them in order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s
from patmine.core.errors import counted
from patmine.core.ragged import Ragged
from patmine.data.clock import Clock
from patmine.data.sequences import Sequences
from patmine.io.encode import RawBaskets, encode
from patmine.io.reading import Reading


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

    @classmethod
    def of_rows(cls, rows: RawBaskets) -> RawEvents:
        """Make a sequence of each row, with an event for each of its items."""
        singles = Ragged(np.arange(len(rows.rows.values) + 1), rows.rows.values)
        items = RawBaskets(singles, rows.names, is_text=rows.is_text)
        return cls(items, rows.rows.owners, len(rows.rows), rows.keys)


def in_order(raw: RawEvents, reading: Reading, *, merges_ties: bool) -> Sequences:
    """Sort events by sequence and time, settle their ties, and encode their items."""
    items, owners, times = raw.items, raw.owners, raw.times
    if (order := _order(owners, times)) is not None:
        owners, times = owners[order], None if times is None else times[order]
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


def _order(owners: Array, times: Int64s | None) -> Array | None:
    """Return the stable order by owner and then time, unless it is the present one."""
    order = None
    if (owners[1:] < owners[:-1]).any():
        # NumPy sorts plain numbers many times faster than it finds an order.
        order = np.sort(owners.astype(np.int64) << 32 | np.arange(len(owners))) & 0xFFFFFFFF
        owners, times = owners[order], None if times is None else times[order]
    if times is None or not ((times[1:] < times[:-1]) & (owners[1:] == owners[:-1])).any():
        return order
    frame = pl.DataFrame({"owner": owners, "time": times})
    by_time = frame.select(pl.arg_sort_by("owner", "time", maintain_order=True)).to_series()
    return by_time.to_numpy() if order is None else order[by_time.to_numpy()]
