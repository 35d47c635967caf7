"""Sequences of events, encoded."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.errors import counted
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.data.baskets import Baskets
from patmine.data.clock import Clock
from patmine.data.profile import Profile
from patmine.data.vocabulary import UNKNOWN, Vocabulary

_PLAIN_NUMBERS = Clock()


@dataclass(frozen=True, eq=False, repr=False)
class Sequences:
    """Lists of events, as `read_sequences` returns them. An event is one item, or several at once.

    Attributes
    ----------
    events
        The items of each event, rising. None is empty.
    starts
        The first event of each sequence, and then the number of events.
    times
        Of each event, in the ticks of `clock`. They never fall within a sequence.
    opens_visit
        If no pattern may run from one visit into the next, whether each event is the first of one.
    keys
        The user's own id of each sequence, if it has one.
    classes
        The class of each sequence, or null.
    target
        The name of the column that the classes came from.
    before
        The outcome events that made the classes, if some did.
    options
        The reader's keywords that new data of the same source needs too, as JSON values.
    """

    events: Baskets
    starts: Int64s
    times: Int64s | None = None
    clock: Clock = _PLAIN_NUMBERS
    opens_visit: Array | None = None
    keys: pl.Series | None = None
    classes: pl.Series | None = None
    target: str | None = None
    before: tuple[str, ...] = ()
    has_repeated_ids: bool = False
    notes: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Ragged, starts: Int64s, vocabulary: Vocabulary, n_codes: int) -> Sequences:
        """Make bare sequences of codes, which may go beyond those of the vocabulary."""
        counts = np.bincount(events.values, minlength=n_codes)
        return cls(Baskets(events, vocabulary, counts, noun="event"), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        sizes = {"sequence": len(self), "event": len(self.events), "item": len(self.events.items)}
        return "\n".join([", ".join(counted(n, noun) for noun, n in sizes.items()), *self.notes])

    @property
    def vocabulary(self) -> Vocabulary:
        """The items."""
        return self.events.vocabulary

    @property
    def outcome(self) -> str | None:
        """The class of the sequences that were cut before an outcome."""
        return " or ".join(self.before) or None

    @property
    def ids(self) -> pl.Series:
        """The key of each sequence, or else its position from 0."""
        return pl.int_range(len(self), eager=True).rename("row") if self.keys is None else self.keys

    @property
    def lengths(self) -> Int64s:
        """The number of events in each sequence."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Int64s:
        """The sequence that each event belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def is_single(self) -> bool:
        """Whether every event is one item."""
        return len(self.events.rows.values) == len(self.events)

    @cached_property
    def rows(self) -> Ragged:
        """The items of each sequence in order, with no mark between events."""
        return Ragged(self.events.rows.offsets[self.starts], self.events.rows.values)

    @cached_property
    def moments(self) -> Int64s:
        """The time of each event, or else its position in its sequence."""
        if self.times is not None:
            return self.times
        return int64s(np.arange(len(self.events)) - np.repeat(self.starts[:-1], self.lengths))

    @cached_property
    def item_counts(self) -> Int64s:
        """For each code, the sequences that hold it."""
        distinct = pl.Series(self.rows.owners << 32 | self.rows.values).unique().to_numpy()
        return np.bincount(distinct & LOW, minlength=len(self.vocabulary))

    def noting(self, *notes: str) -> Sequences:
        """Add to the notes."""
        return replace(self, notes=(*self.notes, *notes))

    def take(self, rows: Array) -> Sequences:
        """Select sequences by position. They keep their ids."""
        events = Ragged(self.starts, np.arange(len(self.events), dtype=np.int32)).take(rows)
        return replace(
            self.with_events(events.values, events.offsets),
            keys=self.ids.gather(rows),
            classes=None if self.classes is None else self.classes.gather(rows),
        )

    def keeping(self, is_kept: Array) -> Sequences:
        """Drop the events that are not marked. Every sequence stays."""
        kept = np.flatnonzero(is_kept)
        fewer = self.with_events(kept, np.searchsorted(kept, self.starts))
        if self.opens_visit is None:
            return fewer
        visits = np.cumsum(self.opens_visit)[kept]
        return replace(fewer, opens_visit=np.diff(visits, prepend=-1) > 0)

    def with_events(self, events: Array, starts: Int64s) -> Sequences:
        """Make sequences of the events at some positions."""
        return replace(
            self,
            events=replace(self.events.take(events), keys=None),
            starts=starts,
            times=None if self.times is None else self.times[events],
            opens_visit=None if self.opens_visit is None else self.opens_visit[events],
        )

    def in_codes_of(self, vocabulary: Vocabulary) -> Sequences:
        """Put the items in the codes of other data. Those that it lacks share the next code."""
        if vocabulary is self.vocabulary:
            return self
        own = self.events.translate(vocabulary)
        codes = np.full(len(self.vocabulary), len(vocabulary), np.int32)
        codes[own[own != UNKNOWN]] = np.flatnonzero(own != UNKNOWN)
        rows = self.events.rows.with_values(codes[self.events.rows.values])
        rows = rows if self.is_single else rows.rising()
        bare = Sequences.of(rows, self.starts, vocabulary, len(vocabulary) + 1)
        return replace(self, events=bare.events)

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each sequence: its id, its `events`, and any `times` and `class`."""
        items = self.events.to_polars()["items"].rechunk()
        columns = {"events": nested(self.starts, items), "class": self.classes}
        if self.times is not None:
            columns["times"] = nested(self.starts, self.clock.shown(self.times))
        ids = self.ids.rename("sequence") if self.ids.name in columns else self.ids
        return pl.DataFrame([ids, *(c.rename(n) for n, c in columns.items() if c is not None)])

    def profile(self) -> Profile:
        """Describe the sequences, and the thresholds that are worth trying."""
        lengths, names = self.rows.lengths, self.vocabulary.names
        return replace(Profile.of(lengths, names, self.item_counts, self.notes), noun="sequence")


def nested(offsets: Int64s, values: pl.Series) -> pl.Series:
    """Cut a column of any type into lists."""
    lists = pl.Series(Ragged(offsets, offsets[:0]).to_arrow(values.to_arrow()))
    return lists.cast(pl.List(values.dtype))
