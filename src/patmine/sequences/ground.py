"""Sequences under some limits, in the forms that kernels read.

An *entry* is the place of one item of one event, in all the data. Every limit, and an event of
several items too, comes down to the range of entries that may follow each entry.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.errors import OptionError, quoted
from patmine.core.kernel import kernel
from patmine.data.sequences import Sequences
from patmine.sequences.alphabet import Alphabet
from patmine.sequences.limits import Limits, Step

PADDING = 32  # entries after the last of `Reach.items`, so that a vector of them can be read


class Layout(NamedTuple):
    """The entries. `bounds` has the first of each sequence, and `opens` marks each event's."""

    items: Int32s
    bounds: Int64s
    opens: Array
    n_items: int


class Reach(NamedTuple):
    """For each entry, ranges that never move back as the entry moves on. Their ends are exclusive.

    Attributes
    ----------
    low, high
        At ``link * n_entries + entry``, the entries that the link leads to.
    window
        Where an occurrence that starts here must end.
    horizon
        Where the next occurrence may start, to count beside one that ends here.
    """

    items: Int32s
    low: Int32s
    high: Int32s
    window: Int32s
    horizon: Int32s
    n_entries: int
    n_items: int


@dataclass(frozen=True, eq=False)
class Ground:
    """What searches and matches run on. Each form is built when it is first needed."""

    data: Sequences
    limits: Limits

    @cached_property
    def alphabet(self) -> Alphabet:
        """The tokens of its patterns."""
        return Alphabet(self.data.vocabulary, self.limits.names)

    @property
    def is_free(self) -> bool:
        """Whether a sequence counts once, if it has a pattern's events in order anywhere."""
        is_whole = self.data.opens_visit is None
        return self.limits.are_none and is_whole and self.limits.counting == "presence"

    @cached_property
    def layout(self) -> Layout:
        """The entries, with no limits."""
        bounds, items = self.data.rows.for_kernel()
        opens = np.full(len(items) + 1, self.data.is_single)
        opens[slice(0) if self.data.is_single else self.data.events.rows.offsets] = True
        return Layout(items, bounds, opens, self.alphabet.n_items)

    @cached_property
    def reach(self) -> Reach:
        """The entries, with the limits."""
        data, limits, (items, _, _, n_items) = self.data, self.limits, self.layout
        following = np.arange(1, len(data.events) + 1, dtype=np.int32)
        ends = visit_ends = np.repeat(int32s(data.starts[1:]), data.lengths)
        if data.opens_visit is not None:
            firsts = np.flatnonzero(np.append(data.opens_visit, True))
            visit_ends = np.repeat(int32s(firsts[1:]), np.diff(firsts))
        low, high = np.empty((2, len(limits.steps) + 1, len(items)), np.int32)
        for link, step in enumerate(limits.steps):
            low[link], high[link] = map(self._by_entry, self._range(step, following, visit_ends))
        low[-1], high[-1] = np.arange(1, len(items) + 1, dtype=np.int32), self._by_entry(following)
        window = horizon = self._by_entry(ends)
        if limits.window is not None:
            window = self._by_entry(self._beyond(self._span("window", limits.window), ends))
        if limits.counting in ("episodes", "events"):
            horizon = (
                high[-1] if limits.counting == "events" else self._by_entry(self._beyond(0, ends))
            )
        padded = np.pad(items, (0, PADDING))
        return Reach(padded, low.ravel(), high.ravel(), window, horizon, len(items), n_items)

    def events_of(self, entries: Array) -> Array:
        """Return the event of each entry."""
        offsets = self.data.events.rows.offsets
        return entries if self.data.is_single else offsets.searchsorted(entries, "right") - 1

    def _range(self, step: Step, following: Array, ends: Array) -> tuple[Array, Array]:
        """Return the first event that may follow each, and the first that is too late."""
        low, high = following, ends
        if step.min_gap:
            low = np.minimum(following + min(step.min_gap, len(ends)), ends)
        if step.max_gap is not None:
            high = np.minimum(following + (min(step.max_gap, len(ends)) + 1), ends)
        if (step.min_delay, step.max_delay) == (None, None):
            return low, high
        names = ("delays", "delays") if self.limits.names else ("min_delay", "max_delay")
        if self.data.times is None:
            raise OptionError("A delay needs times, and the data has none. Name them in `time=`.")
        soonest = self._span(names[0], step.min_delay or 0, at_least=True)
        low = np.maximum(low, self._beyond(soonest - 1, ends)) if soonest else low
        if step.max_delay is None:
            return low, high
        if (latest := self._span(names[1], step.max_delay)) < self._span(
            names[0], step.min_delay or 0
        ):
            raise OptionError(
                f"No delay is from {quoted(step.min_delay)} to {quoted(step.max_delay)}."
            )
        return low, np.minimum(high, self._beyond(latest, ends))

    def _span(self, option: str, length: Any, *, at_least: bool = False) -> int:
        return self.data.clock.span(option, length, at_least=at_least)

    def _beyond(self, span: int, ends: Int32s) -> Int32s:
        found = np.empty(len(ends), np.int32)
        _first_beyond(int64s(self.data.moments), ends, span, found)
        return found

    def _by_entry(self, events: Array) -> Int32s:
        """Given an event for each event, return its first entry for each entry."""
        rows = self.data.events.rows
        return (
            events if self.data.is_single else np.repeat(int32s(rows.offsets)[events], rows.lengths)
        )


@kernel
def _first_beyond(times: Int64s, ends: Int32s, span: int, found: Int32s) -> None:
    """For each event, find the first that is more than `span` later, or else the end."""
    later = 0
    for event in range(len(ends)):
        later = max(later, event + 1)
        while later < ends[event] and times[later] - times[event] <= span:
            later += 1
        found[event] = later
