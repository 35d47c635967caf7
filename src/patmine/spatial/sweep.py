"""The objects that stay together over consecutive ticks (Jeung et al. 2008)."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.spatial.sets import END, NO_ROOM, Desk, Index, Sets, link, unlink
from patmine.spatial.snapshots import Snapshots
from patmine.spatial.timeline import Timeline


class Found(NamedTuple):
    """Groups, with the first and the last row of the timeline of each, and its number of ticks."""

    members: Ragged
    first: Int64s
    last: Int64s
    counts: Int64s


def sweep(
    timeline: Timeline, snapshots: Snapshots, least: int, min_ticks: int, run: Run
) -> Iterator[Found]:
    """Yield each maximal group when it cannot go on whole."""
    n_objects = len(timeline.tracks.objects)
    desk, spare, n_live = Desk(n_objects, run), Desk(n_objects, run), 0
    offsets, members = snapshots.members.for_kernel()
    # A row with nothing in it ends all that are live.
    rows = np.unique(np.concatenate([snapshots.rows, snapshots.rows + 1]))
    bounds = np.append(np.searchsorted(snapshots.rows, rows), len(snapshots.rows)).tolist()
    follows = np.diff(timeline.ticks, prepend=0, append=0) == 1
    for row, start, stop in zip(rows.tolist(), bounds, bounds[1:], strict=False):
        if not run.may_go_on():
            return
        live, goes_on = desk.sets, np.zeros(n_live, bool)
        now = offsets[start : stop + 1] - offsets[start], members[offsets[start] : offsets[stop]]
        write = partial(_write, live, n_live * follows[row], now, row, least, goes_on, spare)
        n_next = spare.written_by(write, len(now[1]))
        ended = np.flatnonzero(~goes_on & (live.since[:n_live] <= row - min_ticks))
        if len(ended):
            groups, first = live.first(n_live).take(ended), live.since[ended]
            run.keep(len(ended), 4 * groups.nbytes)
            yield Found(groups, first, np.full(len(ended), row - 1), row - first)
        desk, spare, n_live = spare, desk, n_next


def _write(
    live: Sets,
    n_live: int,
    now: tuple[Int64s, Int32s],
    row: int,
    least: int,
    goes_on: Array,
    desk: Desk,
) -> int:
    scratch = np.zeros((2, len(now[0])), np.int64)
    return _intersect(live, n_live, *now, row, least, goes_on, scratch, desk.index, desk.sets)


@kernel
def _intersect(
    live: Sets,
    n_live: int,
    offsets: Int64s,
    members: Int32s,
    row: int,
    least: int,
    goes_on: Array,
    scratch: Int64s,
    index: Index,
    out: Sets,
) -> int:
    """Write what each live set shares with each set of this tick, and then those sets."""
    n_now, count, tallies, met = len(offsets) - 1, 0, scratch[0], scratch[1]
    link(offsets, members, n_now, index)
    for own in range(n_live):
        held = live.members[live.offsets[own] : live.offsets[own + 1]]
        n_met = _tally(held, index, tallies, met)
        # Each tally becomes the place where the next shared member goes.
        for other in met[:n_met]:
            size, tallies[other] = tallies[other], END
            goes_on[own] |= size == len(held)
            if size >= least:
                if out.offsets[count] + size + len(members) > len(out.members):
                    return NO_ROOM
                tallies[other], out.since[count] = out.offsets[count], live.since[own]
                out.offsets[count + 1] = out.offsets[count] + size
                count += 1
        _deal(held, index, tallies, out.members)
        for other in met[:n_met]:
            tallies[other] = 0
    unlink(offsets, members, n_now, index)
    for entry in range(len(members)):
        out.members[out.offsets[count] + entry] = members[entry]
    for other in range(n_now):
        out.offsets[count + other + 1] = out.offsets[count] + offsets[other + 1]
        out.since[count + other] = row
    return count + n_now


@inlined
def _tally(held: Int32s, index: Index, tallies: Int64s, met: Int64s) -> int:
    """Count the members that each set shares with `held`, and list the sets that share some."""
    n_met = 0
    for member in held:
        entry = index.heads[member]
        while entry != END:
            met[n_met] = index.owners[entry]
            n_met += tallies[index.owners[entry]] == 0
            tallies[index.owners[entry]] += 1
            entry = index.links[entry]
    return n_met


@inlined
def _deal(held: Int32s, index: Index, places: Int64s, out: Int32s) -> None:
    for member in held:
        entry = index.heads[member]
        while entry != END:
            if places[index.owners[entry]] != END:
                out[places[index.owners[entry]]] = member
                places[index.owners[entry]] += 1
            entry = index.links[entry]
