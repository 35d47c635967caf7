"""The pairs of slots that are used in the same rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Int32s, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import raw
from patmine.core.run import Run, interruptibly
from patmine.summaries.cover import Cover
from patmine.summaries.covering import SLOTS, State, size_of

CHEAP_NANOSECONDS = 200_000  # work that a search may do again for each pattern that it keeps
_COSTLY_NANOSECONDS = 10_000_000
_BYTES_A_PAIR = 48  # with its estimate and its place in a ranking


def allowed_drift(work: int) -> float:
    """Return the share by which a usage may change before the estimates that used it are stale.

    If any change counted, a common item could join only one pattern for each costly ranking.
    """
    return 0.25 if work > _COSTLY_NANOSECONDS else 0.0


class Pairs(NamedTuple):
    """Two slots, and the number of covers that use both."""

    left: Int32s
    right: Int32s
    together: Int64s


class _Room(NamedTuple):
    """The slots of each row's cover in `parts`, and for each slot a chain through its places."""

    parts: Int32s
    rows: Int32s
    row_ends: Int32s
    earlier: Int32s
    latest: Int32s
    together: Int64s
    partners: Int32s


class PairCounter:
    """Counts the pairs of one cover again and again, in the same memory.

    Attributes
    ----------
    work
        About the nanoseconds that the last count took.
    """

    def __init__(self, cover: Cover, min_count: int, max_size: int, run: Run) -> None:
        self._cover, self._limits, self._run = cover, (min_count, max_size), run
        self.work = int((np.diff(cover.state.starts) ** 2).sum()) // 2
        self._places = [np.empty(len(cover.state.items) + 1, np.int32) for _ in range(4)]
        self._pairs = self._empty(0)

    def count(self) -> Pairs:
        """Return the pairs of the present cover, as views that the next count overwrites."""
        state = self._cover.state
        slots = state.scalars[SLOTS]
        while True:
            latest, partners = np.full(slots, -1, np.int32), np.empty(slots + 1, np.int32)
            parts, rows, row_ends, earlier = self._places
            room = _Room(
                parts, rows, row_ends, earlier, latest, np.zeros(slots, np.int64), partners
            )
            count = partial(_count, state, len(state.weights), room, *self._limits, self._pairs)
            found, self.work = interruptibly(count, self.work // 8)
            if found <= len(self._pairs.left):
                return Pairs(*(column[:found] for column in self._pairs))
            self._run.check_room(_BYTES_A_PAIR * found * 3 // 2)
            self._pairs = self._empty(found * 3 // 2)

    @staticmethod
    def _empty(count: int) -> Pairs:
        return Pairs(
            np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int64)
        )


@inlined
def _list_parts(state: State, n_rows: int, room: _Room) -> None:
    end = 0
    for row in range(n_rows):
        start = end
        for entry in range(state.starts[row], state.starts[row + 1]):
            room.parts[end] = state.owners[entry]
            end += state.heads[state.owners[entry]] == state.items[entry]
        for place in range(start, end - 1):
            room.rows[place], room.row_ends[place] = row, end
            room.earlier[place] = room.latest[room.parts[place]]
            room.latest[room.parts[place]] = place


@kernel
def _count(
    state: State, n_rows: int, room: _Room, min_count: int, max_size: int, out: Pairs
) -> tuple[int, int]:
    # Parts stand in the order of their first items, so a pair is always met the same way round.
    state, room, found = raw(state), raw(room), 0
    _list_parts(state, n_rows, room)
    work = state.starts[n_rows]
    for slot in range(state.scalars[SLOTS]):
        place, partners = room.latest[slot], 0
        while place >= 0:
            weight = state.weights[room.rows[place]]
            for later in range(place + 1, room.row_ends[place]):
                room.partners[partners] = room.parts[later]
                partners += room.together[room.parts[later]] == 0
                room.together[room.parts[later]] += weight
            work += 4 + room.row_ends[place] - place
            place = room.earlier[place]
        for i in range(partners):
            other = room.partners[i]
            together, size = room.together[other], size_of(state, slot) + size_of(state, other)
            room.together[other] = 0
            if together >= min_count and size <= max_size:
                if found < len(out.left):
                    out.left[found], out.right[found], out.together[found] = slot, other, together
                found += 1
    return found, work + 30 * found
