"""A table of serial patterns with its cover, as Python sees the kernels' `Line`."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, int32s, int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.summaries import windows
from patmine.summaries.windows import NONE, Line

Tokens = tuple[int, ...]  # an item opens an event, and an item plus their number joins one
_OF_SLOTS = ("ends", "steps", "ranks")
_OF_WINDOWS = ("slots", "firsts", "skips", "heap", "is_waiting", "woken", "old_skips")


class Member(NamedTuple):
    """A pattern of the table: its slot, its run of windows, and what gives its turn."""

    slot: int
    begin: int
    end: int
    key: tuple[int, int, Tokens]


class SerialCover:
    """A table that starts as the single items, and is changed a pattern at a time."""

    def __init__(self, data: Sequences, n_items: int, run: Run) -> None:
        events, self.n_items, self._run = data.events.rows, n_items, run
        self._holders = Ragged.from_pairs(events.values, int32s(events.owners), n_items + 1)
        self.members: dict[Tokens, Member] = {}
        self.patterns: list[Tokens] = []  # by slot
        self._order: list[Member] = []
        self._n_windows, cells = 0, len(events.values)
        cuts = data.starts
        if data.opens_visit is not None:
            cuts = np.union1d(cuts, np.flatnonzero(data.opens_visit))
        arrays = {name: np.zeros(1, np.int32) for name in Line._fields}
        arrays |= {name: np.zeros(1, np.int64) for name in _OF_SLOTS}
        arrays |= {n: np.zeros(cells, np.int32) for n in ("old_cells", "old_owners", "is_logged")}
        arrays |= {name: np.full(cells, NONE, np.int32) for name in ("owners", "latest")}
        self.line = Line(**arrays)._replace(
            scalars=int64s([n_items, *[0] * (windows.SCALARS - 1)]),
            starts=int64s(events.offsets),
            items=int32s(events.values),
            times=int32s(events.owners),
            stops=int32s(np.repeat(cuts[1:], np.diff(cuts))),
        )

    def toggle(self, pattern: Tokens, *, commits: bool, support: int | None = None) -> Array:
        """Try adding a pattern, or taking it out. Return rows of a slot, more uses and more skips.

        A new pattern has the next slot. Its `support` decides its turn: by default, its windows.
        """
        is_here = pattern in self.members
        member = self.members[pattern] if is_here else self._proposed(pattern, support)
        place, line = bisect_left(self._order, member.key, key=lambda m: m.key), self.line
        line.ranks[member.slot] = NONE if is_here else 2 * place
        changes = np.empty((len(self._order) + 1, 3), np.int64)
        count = windows.propagate(line, member.begin, member.end, commits, changes)
        line.ranks[member.slot] = 2 * place + 1
        if commits:
            self._commit(pattern, member, place)
        return changes[:count]

    def parts(self) -> tuple[Ragged, Array]:
        """Return the cells of each part of the cover, by their first, and each part's code.

        The code of a single item is the item. Those of the slots follow that of unknown items.
        """
        line = self.line
        cells, is_single = np.arange(len(line.items)), line.owners == NONE
        first_cells = np.zeros(self._n_windows + 1, np.int64)
        first_cells[line.owners[::-1]] = cells[::-1]
        leaders = np.where(is_single, cells, first_cells[line.owners])
        order = np.argsort(leaders, kind="stable")
        offsets = np.append(np.flatnonzero(np.diff(leaders[order], prepend=-1)), len(cells))
        codes = np.where(is_single, line.items, self.n_items + 1 + line.slots[line.owners])
        return Ragged(offsets, int32s(order)), codes[order[offsets[:-1]]]

    def _proposed(self, pattern: Tokens, support: int | None) -> Member:
        slot, begin = len(self.patterns), self._n_windows
        self._make_room(_OF_SLOTS, slot + 2)
        start = self.line.ends[slot]
        self._make_room(("tokens", "picked"), start + len(pattern))
        line = self.line
        line.tokens[start : start + len(pattern)], line.ends[slot + 1] = (
            pattern,
            start + len(pattern),
        )
        line.steps[slot] = sum(token < self.n_items for token in pattern)
        firsts = self._possible_firsts(pattern)
        found = windows.find_windows(line, slot, firsts)
        self._make_room(_OF_WINDOWS, end := begin + found)
        line, own = self.line, slice(begin, end)
        line.slots[own], line.firsts[own], line.skips[own] = slot, firsts[:found], NONE
        key = (-len(pattern), -(found if support is None else support), pattern)
        return Member(slot, begin, end, key)

    def _possible_firsts(self, pattern: Tokens) -> Array:
        """Return the events of a pattern's first item or, if far fewer, those before its rarest."""
        holders = [self._holders.row(token % self.n_items) for token in pattern]
        rarest = min(range(len(pattern)), key=lambda place: len(holders[place]))
        steps = [*accumulate(token < self.n_items for token in pattern)]
        if 4 * steps[-1] * len(holders[rarest]) >= len(holders[0]):
            return holders[0].copy()
        firsts = np.sort(holders[rarest][:, None] - np.arange(steps[-1]), None) - steps[rarest] + 1
        firsts = firsts[firsts >= 0]
        return int32s(firsts[np.diff(firsts, prepend=-1) > 0])

    def _commit(self, pattern: Tokens, member: Member, place: int) -> None:
        ranks = self.line.ranks[: len(self.patterns)]
        ranks[ranks > 2 * place] += -2 if pattern in self.members else 2
        if self.members.pop(pattern, None):
            del self._order[place]
            self.line.ranks[member.slot] = NONE
        else:
            self.members[pattern], self._n_windows = member, member.end
            self._order.insert(place, member)
            self.patterns.append(pattern)
            is_member = np.zeros(self.n_items + 1, np.int32)
            is_member[np.array(pattern) % self.n_items] = 1
            for writes in False, True:
                links = windows.link_windows(self.line, member.begin, member.end, is_member, writes)
                self._make_room(("links", "linked"), links)
            self.line.scalars[windows.LINKS] = links

    def _make_room(self, names: tuple[str, ...], length: int) -> None:
        if length > len(getattr(self.line, names[0])):
            self._run.hold(4 * len(names) * int(length))
            old = {name: getattr(self.line, name) for name in names}
            grown = {name: np.append(a, np.zeros(length, a.dtype)) for name, a in old.items()}
            self.line = self.line._replace(**grown)
