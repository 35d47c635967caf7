"""The objects that are together at each tick: in a dense cluster, or in one disc."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.data.surface import EARTH_RADIUS
from patmine.spatial.neighbours import adjacency, components, near_pairs
from patmine.spatial.sets import NO_ROOM, Desk, Sets
from patmine.spatial.timeline import Timeline

_POSITIONS_AT_ONCE = 1 << 11
_TURN = 2 * math.pi


class Snapshots(NamedTuple):
    """Sets of objects, and the row of the timeline that each is at, rising."""

    members: Ragged
    rows: Int64s

    @classmethod
    def of(cls, timeline: Timeline, kind: str, distance: float, least: int, run: Run) -> Snapshots:
        """Find the sets of at least `least` objects: discs for flocks, and else clusters."""
        tracks = timeline.tracks
        surface = tracks.surface
        reach = surface.reach(2 * distance if kind == "flock" else distance)

        def at(rows: slice) -> Snapshots:
            present = timeline.present.take(rows)
            xy, own_rows = tracks.xy[present.values], present.owners
            points = surface.in_space(xy)
            # A fourth axis keeps the ticks apart. As the longest, it is the first to be split.
            apart = own_rows * (2 * reach + float(np.ptp(points, axis=0).max()))
            pairs = near_pairs(np.column_stack([points, apart]), reach, run)
            if kind == "flock":
                curvature = surface.is_geographic / EARTH_RADIUS
                disc = _Disc(surface.reach(distance), curvature, least)
                found = _discs(points, surface.compass(xy), adjacency(pairs, len(xy)), disc, run)
            else:
                found = _clusters(pairs, len(xy), least)
            objects = found.with_values(tracks.owners[present.values[found.values]])
            run.hold(3 * objects.nbytes)
            return Snapshots(objects, rows.start + own_rows[found.values[found.offsets[:-1]]])

        parts = run.map(at, timeline.present.pieces(_POSITIONS_AT_ONCE))
        members = Ragged.concatenate([part.members for part in parts])
        return cls(members, np.concatenate([part.rows for part in parts]))


def _clusters(pairs: Array, n_points: int, least: int) -> Ragged:
    """Cluster by density (Ester et al. 1996). A border point is in each cluster that reaches it."""
    is_core = np.bincount(pairs.ravel(), minlength=n_points) + 1 >= least
    first, second = is_core[pairs.T]
    labels = components(pairs[first & second], n_points).astype(np.int64) << 32
    cores = np.flatnonzero(is_core)
    core, border = np.vstack([pairs[first & ~second], pairs[second & ~first, ::-1]]).T
    keys = np.sort(np.concatenate([labels[cores] | cores, labels[core] | border]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    offsets = np.flatnonzero(np.diff(keys >> 32, prepend=-1, append=-1))
    # The labels follow the order of the points, and so of the ticks.
    return Ragged(offsets if len(keys) else np.zeros(1, np.int64), int32s(keys & LOW))


class _Disc(NamedTuple):
    """The straight line from a disc's centre to its rim, and the fewest points that it holds."""

    reach: float
    curvature: float
    least: int


def _discs(points: Array, compass: Array, near: Ragged, disc: _Disc, run: Run) -> Ragged:
    """List the greatest sets of points that fit in a disc."""
    desk, arcs = Desk(len(points), run), np.empty((2, int(near.lengths.max())))

    def write() -> int:
        is_done = np.zeros(len(points), bool)
        return _turn_discs(points, compass, *near.for_kernel(), disc, arcs, is_done, desk.sets)

    count = desk.written_by(write)
    return desk.sets.first(count)


@kernel
def _turn_discs(
    points: Array,
    compass: Array,
    offsets: Int64s,
    neighbours: Int32s,
    disc: _Disc,
    arcs: Array,
    is_done: Array,
    out: Sets,
) -> int:
    """Turn a disc about each point on its rim. Every set that fits a disc fits one of those."""
    count = 0
    for pivot in range(len(points)):
        near = neighbours[offsets[pivot] : offsets[pivot + 1]]
        if is_done[pivot] or len(near) + 1 < disc.least:
            continue
        _find_arcs(points, compass, pivot, near, disc, arcs)
        before = count
        for place in range(len(near)):
            angle = arcs[0, place]
            size = _held(arcs, len(near), angle)
            if size < disc.least:
                continue
            holds_all = size == len(near) + 1
            count = before if holds_all else count
            if out.offsets[count] + size > len(out.members):
                return NO_ROOM
            _write(pivot, near, arcs, angle, out, count)
            count += 1
            if holds_all:
                # A neighbour has all these neighbours too, and nothing to add if it has no more.
                for other in near:
                    is_done[other] |= offsets[other + 1] - offsets[other] == len(near)
                break
    return count


@inlined
def _find_arcs(
    points: Array, compass: Array, pivot: int, near: Int32s, disc: _Disc, arcs: Array
) -> None:
    """Find the bearing of the centre at which each neighbour enters, and how long it stays.

    If the disc about the pivot itself holds all, then all stay for a whole turn.
    """
    bend, farthest = disc.curvature**2, 0.0
    rim = disc.reach * math.sqrt(1 - bend * disc.reach**2 / 4) / (1 - bend * disc.reach**2 / 2)
    for place in range(len(near)):
        east, north, squared = 0.0, 0.0, 0.0
        for axis in range(3):
            step = points[near[place], axis] - points[pivot, axis]
            east += step * compass[pivot, 0, axis]
            north += step * compass[pivot, 1, axis]
            squared += step * step
        # The law of cosines on a sphere, which is that of a plane if nothing bends.
        half = math.acos(min(math.sqrt(squared / (4 - bend * squared)) / rim, 1.0))
        arcs[0, place] = (math.atan2(north, east) - half) % _TURN
        arcs[1, place] = 2 * half if squared else _TURN
        farthest = max(farthest, squared)
    for place in range(len(near) * (farthest <= disc.reach**2)):
        arcs[1, place] = _TURN


@inlined
def _past_entry(arcs: Array, place: int, angle: float) -> float:
    past: float = angle - arcs[0, place]
    return past + _TURN * (past < 0)


@inlined
def _held(arcs: Array, n_near: int, angle: float) -> int:
    """Count the points in the disc, or return 0 if another enters before any leaves."""
    size, first_exit, first_entry = 1, _TURN, _TURN
    for place in range(n_near):
        past = _past_entry(arcs, place, angle)
        if past > arcs[1, place]:
            first_entry = min(first_entry, _TURN - past)
        else:
            size += 1
            if arcs[1, place] < _TURN:
                first_exit = min(first_exit, arcs[1, place] - past)
    return size * (first_entry >= first_exit - 1e-12)


@inlined
def _write(pivot: int, near: Int32s, arcs: Array, angle: float, out: Sets, count: int) -> None:
    end = out.offsets[count]
    for place in range(len(near)):
        if _past_entry(arcs, place, angle) <= arcs[1, place]:
            out.members[end] = near[place]
            end += 1
    out.offsets[count + 1] = end + 1
    while end > out.offsets[count] and out.members[end - 1] > pivot:
        out.members[end] = out.members[end - 1]
        end -= 1
    out.members[end] = pivot
