"""`mine_fine_routes`, after Splitter (Zhang et al. 2014), and its result."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError
from patmine.core.options import least_count, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.io.positions import read_tracks
from patmine.measures.expression import Fact
from patmine.patterns.stream import finished
from patmine.spatial.mean_shift import modes_of
from patmine.spatial.neighbours import has_crowd
from patmine.spatial.routes import TIMES, TimedRoutes, mine_routes
from patmine.spatial.visits import Visits

_ADVICE = "Lower `max_delay=` or `max_size=`, or raise `min_support=`."
_LISTS = ("x", "y", "radii", "spreads")
_NARROWING = 0.8


class FineRoutes(TimedRoutes):
    """Categories in the order of their visits, each in a disc, with the times between.

    `x` and `y`, or longitude and latitude, are the centres of the discs. `radii` reach the
    farthest place of the cluster, and `spreads` are its root mean square distances.
    """

    name = "fine-routes"
    list_names = (*_LISTS, *TIMES)
    fact_names = TimedRoutes.fact_names | {"spread"}
    _noun: ClassVar[str] = "fine route"

    def _earliest(self, data: Visits, run: Run) -> Ragged:
        surface, owners = data.tracks.surface, data.sequences.owners
        points, found = surface.in_space(data.tracks.xy[data.positions]), []
        codes = data.sequences.vocabulary.codes_of(self.vocabulary.names)
        stops = _stops(data, self.query.get("max_delay"))
        visits_to = cache(lambda code: np.flatnonzero(data.sequences.events.rows.values == code))
        for index in range(len(self)):
            pattern, x, y, radii = (
                self.parts[name].row(index) for name in ("pattern", *_LISTS[:3])
            )
            discs = zip(
                codes[pattern], surface.in_space(np.column_stack([x, y])), radii, strict=True
            )
            steps = []
            for code, centre, radius in discs:
                distances = np.linalg.norm(points[visits_to(code)] - centre, axis=1)
                steps.append(visits_to(code)[distances <= surface.reach(radius)])
            events = _occurrences(steps, stops, run)
            found.append(events[np.diff(owners[events[:, 0]], prepend=-1) > 0].ravel())
        return Ragged.from_lengths([*map(len, found)], np.concatenate([np.empty(0, int), *found]))

    def _compute(self, fact: Fact) -> Array:
        spreads = self.parts["spreads"]
        return np.asarray(np.maximum.reduceat(spreads.values, spreads.offsets[:-1]))

    def _shown_lists(self) -> dict[str, Callable[[float], str]]:
        return dict.fromkeys("xy", "{:.7g}".format) | super()._shown_lists()


@with_keywords()
def mine_fine_routes(
    data: Any,
    *,
    spread: float | str | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    max_delay: Any = None,
    bandwidth: float | str | None = None,
    min_size: int = 2,
    max_size: int | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> FineRoutes:
    """Split each frequent route of categories by where its places are.

    So "office, then gym" becomes "the offices here, then the gyms there".

    Parameters
    ----------
    data
        Tracks with categories, or what `read_tracks` takes. Its keywords may follow.
    spread
        The most that the places of one step lie from their centre, as a root mean square. With
        longitude and latitude it is in metres, or like "2km".
    min_support
        The least share of the objects that take a route.
    min_count
        The least number of objects that take a route.
    max_delay
        The most time from one visit to the next, such as "2h".
    bandwidth
        That of the first mean shift. By default twice the spread, times the root of the number of
        steps. A frequent cluster that is too loose is split again with a smaller one.
    min_size
        The fewest visits in a route.
    max_size
        The most visits in a route.
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    tracks = read_tracks(data, **reading)
    if tracks.categories is None:
        raise OptionError("Fine routes need the column of each place's `category=`.")
    bound = tracks.surface.length("spread", spread)
    least = least_count(min_support, min_count, len(tracks))
    width = None if bandwidth is None else tracks.surface.length("bandwidth", bandwidth)
    limits: dict[str, Any] = {"max_delay": max_delay, "min_size": min_size, "max_size": max_size}
    limits |= {
        "max_memory": max_memory,
        "threads": threads,
        "time_limit": time_limit and time_limit / 2,
    }
    coarse = mine_routes(tracks, min_count=least, **limits)
    visits, patterns = coarse.data, coarse.parts["pattern"]
    stops, codes = _stops(visits, max_delay), visits.sequences.events.rows.values
    which, discs = [], [np.empty((0, len(_LISTS)))]
    for index in (index for index in range(len(coarse)) if run.may_go_on()):
        events = _occurrences([np.flatnonzero(codes == c) for c in patterns.row(index)], stops, run)
        first = width or 2 * bound * math.sqrt(events.shape[1])
        for found in _tight_clusters(visits, events, least, bound, first, run):
            which.append(index)
            discs.append(found)
    run.stopped_by = run.stopped_by or coarse.origin.stopped_by or "mean-shift"
    fine = patterns.take(np.array(which, np.int64))
    columns = map(np.ascontiguousarray, np.concatenate(discs).T)
    query = {"spread": bound} | ({"bandwidth": width} if width else {}) | coarse.query
    routes = FineRoutes(
        {"pattern": fine} | dict(zip(_LISTS, map(fine.with_values, columns), strict=True)),
        {"count": np.zeros(len(fine), np.int32)},
        coarse.vocabulary,
        replace(coarse.origin, query=query),
        (),
        visits,
    )
    routes = replace(routes, counts={"count": int32s(routes._covers(visits, run).lengths)})
    routes = finished(routes.timed(run).with_measures("count", "support", "spread"), run, str)
    reason = coarse.origin.why_empty or f"needs {least:,} tracks within the spread; raise `spread=`"
    return replace(routes, origin=replace(routes.origin, why_empty=None if len(routes) else reason))


def _stops(visits: Visits, max_delay: Any) -> Array:
    """Return for each event the first that is too late to follow it."""
    sequences = visits.sequences
    owners, times = sequences.owners, sequences.moments
    if max_delay is None:
        return np.asarray(sequences.starts[owners + 1])
    distinct, ranks = np.unique(times, return_inverse=True)
    latest = np.searchsorted(
        distinct - sequences.clock.span("max_delay", max_delay), times, "right"
    )
    return np.searchsorted(owners << 32 | ranks, owners << 32 | latest)


def _occurrences(steps: list[Array], stops: Array, run: Run) -> Array:
    """List, in rising order, every way to take one of each step's events after the one before."""
    found = steps[0][:, None]
    for events in steps[1:]:
        ends = found[:, -1]
        low, high = np.searchsorted(events, ends + 1), np.searchsorted(events, stops[ends])
        run.check_room(int((high - low).sum()) * len(steps) * 100)
        following = Ragged.from_spans(low, high, events)
        found = np.column_stack([found[following.owners], following.values])
    return found


def _tight_clusters(
    visits: Visits, events: Array, least: int, bound: float, bandwidth: float, run: Run
) -> Iterator[Array]:
    """Yield the lists of each cluster of occurrences that is frequent and tight, as columns."""
    surface, owners = visits.tracks.surface, visits.sequences.owners[events[:, 0]]
    xy = visits.tracks.xy[visits.positions[events.ravel()]]
    points = surface.in_space(xy).reshape(len(events), -1, 3)
    waiting = [(np.arange(len(events)), bandwidth)]
    while waiting and run.may_go_on():
        rows, bandwidth = waiting.pop()
        flat = points[rows].reshape(len(rows), -1)
        # Half of a tight cluster lies within root 2 of its whole spread from its centre.
        if not has_crowd(
            flat, 2 * surface.reach(bound) * math.sqrt(2 * events.shape[1]), least / 2
        ):
            continue
        clusters = Ragged.from_pairs(modes_of(flat, bandwidth, least, run), rows, 0)
        for own in map(clusters.row, np.flatnonzero(clusters.lengths >= least).tolist()):
            if len(np.unique(owners[own])) < least:
                continue
            centres = surface.beneath(points[own].mean(axis=0))
            distances = np.linalg.norm(points[own] - surface.in_space(centres), axis=2)
            spreads = np.sqrt((distances**2).mean(axis=0))
            if spreads.max() <= surface.reach(bound):
                radii = surface.along(distances.max(axis=0))
                yield np.column_stack([centres, radii, surface.along(spreads)])
            elif bandwidth > bound / 1000:
                waiting.append((own, bandwidth * _NARROWING))
