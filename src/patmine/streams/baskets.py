"""The base of the miners whose rows are baskets, and of those that take them in equal blocks."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed
from patmine.core.options import fraction, whole_number
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.io.baskets import read_baskets
from patmine.io.encode import encode, trimmed
from patmine.io.lists import read_lists
from patmine.io.reading import Reading
from patmine.streams.base import LOG, Fault, StreamMiner
from patmine.streams.records import Event, Fields, event_of
from patmine.streams.state import State
from patmine.streams.window import Window


class BasketMiner(StreamMiner):
    """A miner with a window of baskets."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._window = Window()

    def update(self, batch: Any) -> None:
        """Take the next baskets: lists of items, or anything that `read_baskets` understands."""
        self._append(read_batch(batch))

    def _append(self, baskets: Baskets) -> None:
        self._hold(baskets)
        self._settle()

    def _hold(self, baskets: Baskets, times: Array | None = None) -> Ragged:
        """Put baskets in the window, and tell of the first two spellings that it keeps apart."""
        was_told, rows = self._window.twins, self._window.append(baskets, times)
        if (twins := self._window.twins) and not was_told:
            LOG.warning("%s differ only in letter case and stay apart.", listed(twins))
        self.n_rows += len(baskets)
        return rows

    @abstractmethod
    def _settle(self) -> None:
        """Deal with the rows that have come."""

    def _checked(self, record: Any) -> Event:
        if (event := event_of(record)).is_deleted:
            raise InputError("Only the exact miner can delete a basket.")
        return event

    def _take(self, records: dict[int, Event]) -> list[Fault]:
        self._append(baskets_of([*records.values()]))
        return []

    def _state(self) -> State:
        return State({}, self._window.stored())

    def _restore(self, state: State) -> None:
        self._window.restore(state.tables)


class BlockMiner(BasketMiner):
    """A miner whose rows wait until they fill a block, so that batches of any size are alike."""

    _block_rows: int

    @abstractmethod
    def _close(self, block: Baskets) -> None:
        """Deal with a full block. If that fails, nothing has changed."""

    def _settle(self) -> None:
        while len(self._window) >= self._block_rows:
            places = self._window.oldest(self._block_rows)
            self._close(self._window.baskets(places))
            self._window.remove(places)


def read_batch(batch: Any) -> Baskets:
    """Read baskets without the guesses that would depend on where a batch ends."""
    if isinstance(batch, Baskets):
        return batch
    batch = list(batch) if isinstance(batch, Iterator) and not hasattr(batch, "read") else batch
    if isinstance(batch, list | tuple):
        if not (batch and isinstance(batch[0], Mapping)):
            return encode(read_lists(batch), Reading())
        if any(isinstance(row, Mapping) and row.get("delete") for row in batch):
            raise InputError("A batch holds only baskets. Give records with 'delete' to `follow`.")
    if (baskets := read_baskets(batch)).vocabulary.are_conditions:
        raise InputError(
            "The batch is a table, whose cuts would differ from those of the next. Give baskets, "
            "or read the table with `read_baskets` and the same `cuts=` each time."
        )
    return baskets


def baskets_of(events: Sequence[Event]) -> Baskets:
    """Encode one or more checked records. In a stream, 7 and "7" are one item."""
    rows = [event.items for event in events]
    is_text = type(rows[0]) is Fields
    if not is_text and len(set(map(type, chain.from_iterable(rows)))) > 1:
        rows = [[*map(str, row)] for row in rows]
    raw = read_lists([*map(list, rows)] if is_text else rows, is_text=is_text)
    if is_text and raw.names.dtype == pl.String:
        # A reader takes 7.0 for 7 only among integers, which would depend on the batch.
        raw = replace(raw, names=trimmed(raw.names).str.replace(r"^(-?\d+)\.0$", "$1"))
    return encode(raw, Reading())


def checked_support(min_support: float | None) -> float:
    """Return the threshold of a miner that has no use for a count."""
    if min_support is None:
        raise OptionError("Give `min_support=`: the least share of the rows that hold a pattern.")
    return fraction("min_support", min_support, allow_zero=False)


def checked_sizes(min_size: int, max_size: int | None) -> dict[str, Any]:
    """Return the limits on the size of a pattern as settings."""
    least = whole_number("min_size", min_size, 1)
    most = None if max_size is None else whole_number("max_size", max_size, least)
    return {"min_size": least, "max_size": most}
