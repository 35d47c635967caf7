"""`mine_routines`, and its result."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, NoReturn, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import InputError, OptionError
from patmine.core.limits import MOST_TICKS, check_limit
from patmine.core.options import choice, fraction, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from patmine.data.positions import Tracks
from patmine.data.vocabulary import Vocabulary
from patmine.io.positions import read_again, read_tracks
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.spatial.annotated import Annotated
from patmine.spatial.behaviours import NO_SPOT, UNSEEN, behaviours, reference_spots, tallies
from patmine.spatial.periods import by_folding, by_periodogram
from patmine.spatial.visits import point_names

Method = Literal["auto", "periodogram", "sparse"]
_MOSTLY_SEEN, _HARDLY_SEEN = 0.9, 0.01
_LONGEST_FOLD = 2000


@dataclass(frozen=True)
class _Positions:
    """Tracks whose rows are their positions."""

    tracks: Tracks

    def __len__(self) -> int:
        return len(self.tracks.xy)


class Routines(Annotated):
    """Ways in which an `object` spends a `period` among some spots, which the pattern names.

    `probabilities` has, for each spot in turn, its share of each tick of the period. `starts` has
    the time at which each of the `repeats` began, in seconds since 1970 unless times have no unit.
    `count` is of the positions in those repeats.
    """

    name = "routines"
    list_names = ("probabilities", "starts")
    fact_names = frozenset({"count", "rows", "size", "period", "repeats", "periodicity"})
    ranking = ("periodicity", "repeats")
    view_names = ("schedule", "map")
    _row_noun = "position"
    _unremarkable: ClassVar[dict[str, Any]] = {"method": "auto", "seed": 0}

    def behaviour(self, index: int) -> pl.DataFrame:
        """Return a row for each tick of one routine's period, with the chance of each spot.

        Its `time` is that in the first repeat. A tick that was never observed has nulls.
        """
        one = self._one(index)
        spots = self.vocabulary.names.gather(one.parts["pattern"].values)
        chances = one.parts["probabilities"].values.reshape(len(spots), -1)
        ticks = np.arange(chances.shape[1])
        times = pl.Series(one.parts["starts"].values[0] + ticks * one.column("period") / len(ticks))
        if self.origin.reading["has_real_times"]:
            times = (times * 1e6).round().cast(pl.Datetime("us"))
        elsewhere = np.maximum(1 - chances.sum(axis=0), 0).round(12)
        columns = dict(zip(spots, chances, strict=True)) | {"elsewhere": elsewhere}
        return pl.DataFrame({"tick": ticks, "time": times} | columns).fill_nan(None)

    def evaluate(self, data: Any) -> NoReturn:
        """Refuse: a routine is of the repeats that it was found in."""
        raise OptionError("A routine describes the times that it was found in. Mine the others.")

    def rows(self, index: int, data: Any = None) -> list[Any]:
        """Return the object and the time of each position in the repeats of one routine."""
        tracks: Tracks = self._data_or_own(data).tracks
        return tracks.to_polars()[self._one(index)._positions(tracks)[0], :2].rows()

    def _read(self, data: Any) -> _Positions:
        return _Positions(read_again(read_tracks, data, self.origin.reading))

    def _positions(self, tracks: Tracks) -> list[Array]:
        owners = tracks.objects.codes_of(self.labels()["object"])
        ticks = tracks.times // tracks.step_of(self.query["every"])
        found = []
        for index, period in enumerate(self.column("period")):
            size = len(self.parts["probabilities"].row(index)) // len(
                self.parts["pattern"].row(index)
            )
            repeats = np.rint(self.parts["starts"].row(index) / period)
            own = np.arange(*np.searchsorted(tracks.owners, [owners[index], owners[index] + 1]))
            found.append(own[np.isin(ticks[own] // size, repeats)])
        return found

    def _covers(self, data: _Positions, run: Run) -> Ragged:
        return Ragged.from_lists([own.tolist() for own in self._positions(data.tracks)], np.int32)

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        ((title, frame, total),) = super()._tables(count)
        periods = pl.Series([*map(self.spell_time, frame["period"])], dtype=pl.String)
        return [(title, frame.with_columns(period=periods), total)]


class _Routine(NamedTuple):
    owner: int
    spots: pl.Series
    chances: Array
    repeats: Array
    periodicity: float
    n_positions: int


@dataclass(frozen=True)
class _Search:
    tracks: Tracks
    step: int
    method: str
    longest: int | None
    share: float
    bandwidth: float | None
    seed: int
    run: Run

    def routines(self, row: int) -> Iterator[_Routine]:
        """Yield those of one object."""
        tracks, own = self.tracks, slice(*self.tracks.starts[row : row + 2])
        spots, middles, side = reference_spots(
            tracks.xy[own], tracks.surface, self.share, self.bandwidth
        )
        ticks, firsts, n_positions = np.unique(
            tracks.times[own] // self.step, return_index=True, return_counts=True
        )
        spots, names = spots[firsts], point_names(middles, tracks.surface, 10 * side)
        for period, scores in self._periods(ticks - ticks[0], spots).items():
            kept = sorted(scores, key=lambda spot: names[spot])
            states = np.full(len(names) - NO_SPOT, len(kept))
            states[kept] = np.arange(len(kept))
            repeats, rows = np.unique(ticks // period, return_inverse=True)
            segments = np.full((len(repeats), period), UNSEEN)
            segments[rows, ticks % period] = states[spots]
            labels = behaviours(segments, len(kept) + 1, self.run)
            for label, counts in enumerate(tallies(segments, labels, len(kept) + 1)):
                if np.count_nonzero(labels == label) > 1:
                    seen = np.where(counts.any(axis=0), counts.sum(axis=0), np.nan)
                    yield _Routine(
                        int(tracks.owners[own.start]),
                        names.gather(kept),
                        counts[:-1] / seen,
                        repeats[labels == label],
                        max(scores.values()),
                        int(n_positions[labels[rows] == label].sum()),
                    )

    def _periods(self, ticks: Array, spots: Array) -> dict[int, dict[int, float]]:
        """Return, for each period, the spots that have it and their scores."""
        length = int(ticks[-1]) + 1
        is_whole = len(ticks) >= _MOSTLY_SEEN * length
        if self.method == "periodogram" or (self.method == "auto" and is_whole):
            check_limit(length, MOST_TICKS, "ticks in one track")
            detect, longest = by_periodogram, self.longest or length
        else:
            detect, longest = (
                by_folding,
                min(self.longest or min(length // 4, _LONGEST_FOLD), length // 2),
            )
        found: dict[int, dict[int, float]] = defaultdict(dict)
        for spot in range(int(spots.max()) + 1):
            random = np.random.default_rng(self.seed)
            for period, score in detect(ticks, spots == spot, longest, random).items():
                found[period][spot] = score
        return found


@with_keywords()
def mine_routines(
    data: Any,
    *,
    every: Any = None,
    method: Method = "auto",
    max_period: Any = None,
    spot_share: float = 0.15,
    bandwidth: float | str | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Routines:
    """Find the periods at which each object returns to its spots, and where it is when.

    Parameters
    ----------
    data
        Tracks, or what `read_tracks` takes. Its keywords, such as `time=`, may follow.
    every
        The length of a tick, such as "1h". The first position in each counts, and a tick with none
        stays unknown. By default the shortest time between two positions.
    method
        The periodogram finds several periods of a spot. "sparse" finds the best, however few ticks
        are observed. "auto" is the periodogram for an object that is seen at 90% of its ticks.
    max_period
        The longest period to find. By default half of a track, but for "sparse" a quarter, and at
        most 2,000 ticks.
    spot_share
        The share of the area about a track, where it is densest, that its spots take up.
    bandwidth
        The distance over which that density is smoothed. Lower it to part two spots.
    seed
        Decides the shuffles that a period must beat.
    """
    run = Run(threads, time_limit, max_memory, progress, "Raise `every=`.")
    tracks = read_tracks(data, **reading)
    step = tracks.step or _shortest_gap(tracks) if every is None else tracks.step_of(every)
    longest = None if max_period is None else tracks.clock.span("max_period", max_period) // step
    if longest is not None and longest < 2:
        raise OptionError(f"`max_period=` must be two ticks or more, of {tracks.spell(step)} each.")
    search = _Search(
        tracks,
        step,
        choice("method", method, get_args(Method)),
        longest,
        fraction("spot_share", spot_share, allow_zero=False),
        None if bandwidth is None else tracks.surface.length("bandwidth", bandwidth),
        whole_number("seed", seed, 0),
        run,
    )
    task = Pieces(lambda row: (list(search.routines(row)), ()), range(len(tracks)))
    found = [routine for own in run.results(task) for routine in own]
    query: dict[str, Any] = {"every": tracks.exactly(step), "method": method}
    query |= {"max_period": longest and tracks.exactly(longest * step), "spot_share": spot_share}
    query |= {"bandwidth": search.bandwidth, "seed": seed}
    origin = Origin({k: v for k, v in query.items() if v is not None}, len(tracks.xy))
    reason = "needs a spot whose visits repeat more regularly than in 99 of 100 shuffles"
    return finished(_result(found, tracks, step, origin), run, lambda: reason)


def _shortest_gap(tracks: Tracks) -> int:
    gaps = tracks.gaps[tracks.gaps > 0]
    if not len(gaps):
        raise InputError("No object has positions at two times.")
    if (gaps % gaps.min()).any() or gaps.min() < _HARDLY_SEEN * np.median(gaps):
        raise InputError(
            f"The times keep to no clock: they are {tracks.spell(gaps.min())} to "
            f"{tracks.spell(gaps.max())} apart. Give the length of a tick in `every=`."
        )
    return int(gaps.min())


def _result(found: list[_Routine], tracks: Tracks, step: int, origin: Origin) -> Routines:
    def lists(rows: list[Array], dtype: type = np.float64) -> Ragged:
        values: Array = np.concatenate([np.empty(0), *rows]).astype(dtype)
        return Ragged.from_lengths([*map(len, rows)], values)

    spots = Vocabulary.of(pl.concat([pl.Series(dtype=pl.String), *(each.spots for each in found)]))
    periods = tracks.clock.lengths(np.array([each.chances.shape[1] * step for each in found]))
    owners, codes = np.unique(int32s([each.owner for each in found]), return_inverse=True)
    objects = tracks.objects.names.gather(owners).to_list() or tracks.ids[:1].to_list()
    parts = {
        "pattern": lists([spots.codes_of(each.spots) for each in found], spots.code_type),
        "probabilities": lists([each.chances.ravel() for each in found]),
        "starts": lists([each.repeats * own for each, own in zip(found, periods, strict=True)]),
    }
    counts = {
        "period": periods,
        "repeats": int32s([len(each.repeats) for each in found]),
        "periodicity": np.array([each.periodicity for each in found], np.float64),
        "count": int32s([each.n_positions for each in found]),
    }
    reading = tracks.options | {"has_real_times": tracks.clock.is_real}
    origin = replace(origin, labels={"object": objects}, reading=reading)
    return Routines(
        parts, counts | {"object": codes}, spots, origin, tuple(counts), _Positions(tracks)
    )
