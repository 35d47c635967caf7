"""`mine_groups`, and its result."""

from dataclasses import replace
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError, TooManyPatterns, counted
from patmine.core.options import choice, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import covers
from patmine.data.positions import Tracks
from patmine.data.vocabulary import Vocabulary
from patmine.io.positions import read_again, read_tracks
from patmine.itemsets.mine import mine_itemsets
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.spatial.snapshots import Snapshots
from patmine.spatial.sweep import Found, sweep
from patmine.spatial.timeline import Timeline

GroupKind = Literal["convoy", "flock", "swarm"]
_ADVICE = "Lower `distance=`, or raise `min_size=` or `min_ticks=`."
_DEFAULT_TOP = 20
_ENDS = ("start", "end")


class MovingGroups(Patterns):
    """Objects that move together, with the times of their `start` and `end`.

    The rows are the ticks: `count` is of those at which a group is together, and `rows` lists them.
    """

    name = "moving-groups"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = frozenset({"count", "rows", "size"})
    ranking = ("area", "count")
    view_names = ("map", "spans")
    _row_noun = "tick"

    @property
    def _noun(self) -> str:
        return str(self.query["kind"])

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each group. Its `start` and `end` are numbers, or dates and times."""
        frame = super().to_polars()
        if not self.origin.labels or frame["start"].dtype != pl.String:
            return frame
        return frame.with_columns(
            _times(frame[name], self.origin.labels[name][0]) for name in _ENDS
        )

    def evaluate(self, data: Any) -> Self:
        """Count the ticks of other tracks at which each group is together, in a row or not."""
        return super(MovingGroups, replace(self, origin=replace(self.origin, labels={}))).evaluate(
            data
        )

    def _read(self, data: Any) -> Timeline:
        options = self.origin.reading
        tracks: Tracks = read_again(read_tracks, data, options)
        if "every" in options and not tracks.step:
            tracks = tracks.resample(options["every"], options["longest_gap"])
        return Timeline.of(tracks)

    def _covers(self, data: Timeline, run: Run) -> Ragged:
        kind, distance, least = (self.query[name] for name in ("kind", "distance", "min_size"))
        snapshots = Snapshots.of(data, kind, distance, least, run)
        baskets = _as_baskets(snapshots, data.tracks.objects)
        held = covers(baskets, baskets.recoded(self.parts["pattern"], self.vocabulary), run)
        rows = _rows(held, snapshots)
        if not self.origin.labels:
            return rows
        first, last = (self.labels()[name].gather(rows.owners) for name in _ENDS)
        times = _labels(data).gather(rows.values)
        return rows.keeping(((first <= times) & (times <= last)).to_numpy())

    def _compute(self, fact: Fact) -> Array:
        raise OptionError(f"Groups have no {fact.label}.")


@with_keywords()
def mine_groups(
    data: Any,
    *,
    kind: GroupKind = "convoy",
    distance: float | str | None = None,
    min_size: int = 3,
    min_ticks: int | None = None,
    every: Any = None,
    longest_gap: Any = None,
    top: int | Literal["auto"] | None = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> MovingGroups:
    """Find the objects that move together. No group can gain an object or a tick.

    Parameters
    ----------
    data
        Tracks, or what `read_tracks` takes. Its keywords, such as `object=`, may follow.
    kind
        A convoy is in one dense cluster at consecutive ticks, and a swarm at any ticks. A flock
        is in one disc at consecutive ticks.
    distance
        How near the neighbours in a cluster are, or the radius of a disc. With longitude and
        latitude it is in metres, or like "2km".
    min_size
        The fewest objects in a group, and near the core of a cluster.
    min_ticks
        The fewest ticks at which a group is together. By default 3, but a tenth of all for swarms.
    every
        First resample the tracks to a tick this often, such as "1m". Without it, they must have a
        common clock already.
    longest_gap
        When resampling, an object is absent between two positions that are further apart in time.
        By default three times the median gap.
    top
        Keep only so many, with the most objects times ticks. By default 20 with no `min_ticks=`.

    Examples
    --------
    >>> rows = {"id": [*"aaabbb"], "t": [1, 2, 3] * 2, "x": [0, 5, 9, 1, 6, 20], "y": [0] * 6}
    >>> mine_groups(rows, distance=2, min_size=2, min_ticks=2)[0]
    {'pattern': ['a', 'b'], 'start': 1, 'end': 2, 'count': 2, 'size': 2}
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    tracks = read_tracks(data, **reading)
    choice("kind", kind, get_args(GroupKind))
    distance = tracks.surface.length("distance", distance)
    least = whole_number("min_size", min_size, 2)
    most = (_DEFAULT_TOP if min_ticks is None else None) if top == "auto" else top
    most = None if most is None else whole_number("top", most, 1)
    if every is None and longest_gap is not None:
        raise OptionError("`longest_gap=` is for resampling, which `every=` asks for.")
    n_notes = len(tracks.notes)
    timeline = Timeline.of(tracks if every is None else tracks.resample(every, longest_gap))
    usual = max(3, len(timeline) // 10 * (kind == "swarm"))
    min_ticks = whole_number("min_ticks", usual if min_ticks is None else min_ticks, 1)
    snapshots = Snapshots.of(timeline, kind, distance, least, run)
    if kind == "swarm":
        batches = [_swarms(snapshots, tracks.objects, least, min_ticks, run)]
    else:
        batches = list(sweep(timeline, snapshots, least, min_ticks, run))
    query = {"kind": kind, "distance": distance, "min_size": least, "min_ticks": min_ticks}
    origin = Origin(
        query | ({"top": most} if most else {}),
        len(timeline),
        remarks=list(timeline.tracks.notes[n_notes:]),
        reading=timeline.tracks.options,
    )
    n_rows = len(np.unique(snapshots.rows))
    reason = (
        f"needs the same {least} objects together for {counted(min_ticks, 'tick')}; "
        f"any {least} are together at {counted(n_rows, 'tick')}"
    )
    found = finished(_result(batches, timeline, origin), run, lambda: reason)
    return found if most is None else found.take(found.order(found.ranking, canonical=True)[:most])


def _swarms(
    snapshots: Snapshots, objects: Vocabulary, least: int, min_ticks: int, run: Run
) -> Found:
    """Mine the clusters as baskets, whose closed sets include the closed swarms."""
    baskets = _as_baskets(snapshots, objects)
    try:
        closed = mine_itemsets(
            baskets,
            min_count=min_ticks,
            kind="closed",
            min_size=least,
            threads=run.threads,
            max_memory=run.max_memory // 4,
            time_limit=run.time_limit and max(run.seconds_left / 2, 0.001),
        )
    except TooManyPatterns:
        raise TooManyPatterns(f"The swarms do not fit in `max_memory=`. {_ADVICE}") from None
    run.stopped_by, members = closed.origin.stopped_by, closed.parts["pattern"]
    held = covers(baskets, members, run)
    rows = _rows(held, snapshots)
    is_kept = rows.lengths >= min_ticks
    # Border points can be in two clusters at once, and so in a larger swarm of the same ticks.
    for own in np.flatnonzero(is_kept & (rows.lengths < held.lengths)).tolist():
        clusters = snapshots.members.take(held.row(own))
        beside = np.unique(snapshots.rows[held.row(own)][clusters.owners] << 32 | clusters.values)
        always = np.bincount(beside.astype(np.int32)) == len(rows.row(own))
        is_kept[own] = np.count_nonzero(always) == len(members.row(own))
    kept = np.flatnonzero(is_kept)
    first, last = rows.values[rows.offsets[kept]], rows.values[rows.offsets[kept + 1] - 1]
    return Found(members.take(kept), first, last, rows.lengths[kept])


def _as_baskets(snapshots: Snapshots, objects: Vocabulary) -> Baskets:
    members = snapshots.members
    return Baskets(members, objects, np.bincount(members.values, minlength=len(objects)))


def _rows(held: Ragged, snapshots: Snapshots) -> Ragged:
    """Turn lists of snapshots into lists of their different rows."""
    rows = held.with_values(int32s(snapshots.rows[held.values]))
    is_new = np.diff(rows.values, prepend=-1) != 0
    is_new[rows.offsets[:-1][rows.lengths > 0]] = True
    return rows.keeping(is_new)


def _labels(timeline: Timeline) -> pl.Series:
    """Return the times as JSON values that sort as they do."""
    times = timeline.ids
    if times.dtype == pl.Duration:
        return pl.Series(timeline.tracks.clock.lengths(timeline.times))
    if times.dtype == pl.Datetime:
        is_zoned = getattr(times.dtype, "time_zone", None) is not None
        times = times.dt.convert_time_zone("UTC") if is_zoned else times
        return times.dt.to_string("%F %T%.f" + "%:z" * is_zoned)
    return times.dt.to_string("iso") if times.dtype.is_temporal() else times


def _times(labels: pl.Series, example: str) -> pl.Series:
    if "-" not in example:
        return labels.str.to_time("%T%.f")
    zone = "%:z" * ("+" in example)
    return labels.str.to_datetime(f"%F %T%.f{zone}") if ":" in example else labels.str.to_date("%F")


def _result(batches: list[Found], timeline: Timeline, origin: Origin) -> MovingGroups:
    objects, none = timeline.tracks.objects, np.empty(0, np.int64)
    nothing = Found(Ragged.from_lists([], np.int32), none, none, none)
    members, *columns = zip(nothing, *batches, strict=True)
    first, last, counts = map(np.concatenate, columns)
    patterns = Ragged.concatenate(members)
    rows, codes = np.unique(np.concatenate([[0], first, last]), return_inverse=True)
    start, end = np.split(int32s(codes[1:]), 2)
    return MovingGroups(
        {"pattern": patterns.with_values(patterns.values.astype(objects.code_type))},
        {"count": int32s(counts), "start": start, "end": end},
        objects,
        replace(origin, labels=dict.fromkeys(_ENDS, _labels(timeline).gather(rows).to_list())),
        ("count", "size"),
        timeline,
    )
