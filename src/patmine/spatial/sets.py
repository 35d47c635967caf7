"""Lists of sets that kernels write, and the test that one set lies within an older one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Int32s, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run

NO_ROOM, END = -1, -1


class Sets(NamedTuple):
    """Rising lists of members. Each has existed `since` some time, and the rest is free room."""

    offsets: Int64s
    members: Int32s
    since: Int64s

    @classmethod
    def with_room(cls, members: int) -> Sets:
        """Allocate for so many members, in sets of two or more."""
        most = members // 2 + 1
        return cls(
            np.zeros(most + 1, np.int64), np.empty(members, np.int32), np.zeros(most, np.int64)
        )

    def first(self, count: int) -> Ragged:
        """Return the sets that were written."""
        return Ragged(self.offsets[: count + 1], self.members[: self.offsets[count]])


class Index(NamedTuple):
    """For each member, a chain through the sets that hold it. Between uses, all heads are `END`."""

    heads: Int32s
    links: Int32s
    owners: Int32s

    @classmethod
    def with_room(cls, n_members: int, entries: int) -> Index:
        """Allocate for sets of so many entries in all."""
        return cls(np.full(n_members, END, np.int32), *np.empty((2, entries), np.int32))


class Desk:
    """The room for a kernel to write sets in, of which only the undominated are kept."""

    def __init__(self, n_members: int, run: Run) -> None:
        self._n_members, self._run = n_members, run
        self._allocate(1024)

    def _allocate(self, entries: int) -> None:
        self._run.check_room(40 * entries)
        self.sets, self.index = Sets.with_room(entries), Index.with_room(self._n_members, entries)

    def written_by(self, write: Callable[[], int], least_room: int = 0) -> int:
        """Call a kernel until it has room, and return the number of sets that stay."""
        while len(self.sets.members) < least_room or (count := write()) == NO_ROOM:
            self._allocate(max(4 * len(self.sets.members), least_room))
        return _drop_dominated(self.sets, count, self.index, np.empty(count, bool))


@inlined
def link(offsets: Int64s, members: Int32s, count: int, index: Index) -> None:
    """Chain the first `count` sets, each member's from its earliest."""
    for each in range(count - 1, -1, -1):
        for entry in range(offsets[each], offsets[each + 1]):
            index.links[entry], index.owners[entry] = index.heads[members[entry]], each
            index.heads[members[entry]] = entry


@inlined
def unlink(offsets: Int64s, members: Int32s, count: int, index: Index) -> None:
    """Undo `link`."""
    for entry in range(offsets[count]):
        index.heads[members[entry]] = END


@kernel
def _drop_dominated(sets: Sets, count: int, index: Index, is_kept: Int32s) -> int:
    offsets, members, since = sets
    link(offsets, members, count, index)
    for own in range(count):
        entry = index.heads[members[offsets[own]]]
        while entry != END and not _dominates(sets, index.owners[entry], entry, own):
            entry = index.links[entry]
        is_kept[own] = entry == END
    unlink(offsets, members, count, index)
    kept, start = 0, 0
    for own in range(count):
        stop = offsets[own + 1]
        if is_kept[own]:
            for place in range(stop - start):
                members[offsets[kept] + place] = members[start + place]
            offsets[kept + 1], since[kept] = offsets[kept] + stop - start, since[own]
            kept += 1
        start = stop
    return kept


@inlined
def _dominates(sets: Sets, other: int, entry: int, own: int) -> bool:
    """Whether `other` is as old as `own`, and holds it from `entry` on. Of equals, the first."""
    offsets, members, since = sets
    size, stop = offsets[own + 1] - offsets[own], offsets[other + 1]
    is_like = since[other] == since[own] and stop - offsets[other] == size
    if since[other] > since[own] or (is_like and other >= own):
        return False
    place = offsets[own]
    while 0 < offsets[own + 1] - place <= stop - entry and members[entry] <= members[place]:
        place += members[entry] == members[place]
        entry += 1
    return bool(place == offsets[own + 1])
