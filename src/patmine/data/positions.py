"""Things at places, and objects that move."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.errors import OptionError, counted, quoted
from patmine.core.limits import MOST_POSITIONS, check_limit
from patmine.core.ragged import Ragged
from patmine.data.clock import SECONDS, Clock, in_words
from patmine.data.surface import Surface
from patmine.data.vocabulary import Vocabulary

_USUAL_GAPS_BRIDGED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Places:
    """Points, lines and polygons that each have a feature, as `read_places` returns them.

    Attributes
    ----------
    xy
        The coordinates of each point. A line or a polygon has NaN.
    features
        The code of each one's feature.
    ids
        The user's own id of each, or else the position of its row from 0.
    shapes
        Shapely's geometries, if the source had some.
    attributes
        Returns the other columns, as text.
    crs
        The name of the coordinate reference system, if the source had one.
    options
        The reader's keywords that new data of the same source needs too.
    """

    xy: Array
    surface: Surface
    features: Int32s
    vocabulary: Vocabulary
    ids: pl.Series
    shapes: Array | None = None
    attributes: Callable[[], pl.DataFrame] = pl.DataFrame
    notes: tuple[str, ...] = ()
    crs: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.xy)

    def __repr__(self) -> str:
        features = counted(len(np.unique(self.features)), "feature")
        return "\n".join([f"{counted(len(self), 'place')}, {features}", *self.notes])

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each place: its `id`, its `feature` and a point's coordinates."""
        columns = {"id": self.ids, "feature": self.vocabulary.names.gather(self.features)}
        return pl.DataFrame(columns | dict(zip(self.surface.axes, self.xy.T, strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """Positions in the order of their objects and times, as `read_tracks` returns them.

    Attributes
    ----------
    owners
        The code of each position's object, in `objects`.
    times
        In the ticks of `clock`.
    categories
        The kind of place that each position is a visit to, if the source says so.
    step
        After `resample`, the time between two positions.
    """

    xy: Array
    surface: Surface
    owners: Int32s
    objects: Vocabulary
    times: Int64s
    clock: Clock
    categories: pl.Series | None = None
    step: int | None = None
    notes: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        sizes = f"{counted(len(self), 'object')}, {counted(len(self.xy), 'position')}"
        return "\n".join([sizes, *self.notes])

    @cached_property
    def starts(self) -> Int64s:
        """The first position of each object, and then the number of positions."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1, append=-1))

    @property
    def ids(self) -> pl.Series:
        """The id of each object."""
        return self.objects.names.gather(self.owners[self.starts[:-1]]).rename("object")

    @property
    def gaps(self) -> Int64s:
        """The times between two positions of one object."""
        return int64s(np.diff(self.times)[np.diff(self.owners) == 0])

    def spell(self, ticks: int) -> str:
        """Write a length of time."""
        length = float(self.clock.lengths(np.array(ticks)))
        return in_words(length) if self.clock.is_real else f"{length:g}"

    def step_of(self, every: Any) -> int:
        """Check the time between the ticks of a common clock."""
        step = self.clock.span("every", every)
        if not step or (
            self.clock.scale == 1 and step < self.clock.span("every", every, at_least=True)
        ):
            raise OptionError(
                f"`every=` must be a multiple of {self.spell(1)}, as the times are, not "
                f"{quoted(every)}."
            )
        return step

    def resample(self, every: Any, longest_gap: Any = None) -> Tracks:
        """Put all objects on one clock, as if each went straight from a position to its next.

        Parameters
        ----------
        every
            The time between two ticks, such as "1m". They fall on its multiples.
        longest_gap
            An object is absent between two positions that are further apart in time. By default
            three times the median gap, or `every` if that is more.
        """
        step, gaps = self.step_of(every), self.gaps[self.gaps > 0]
        usual = max(_USUAL_GAPS_BRIDGED * int(np.median(gaps)) if len(gaps) else 0, step)
        bridged = usual if longest_gap is None else self.clock.span("longest_gap", longest_gap)
        # Several positions at one time count as their mean.
        firsts = np.flatnonzero(np.append(True, np.diff(self.times) | np.diff(self.owners)))
        points = np.add.reduceat(self.surface.in_space(self.xy), firsts)
        points /= np.diff(firsts, append=len(self.xy))[:, None]
        times, owners = self.times[firsts], self.owners[firsts]
        spans = np.diff(times, append=0)
        goes_on = np.diff(owners, append=-1) == 0
        is_open = goes_on & (spans > bridged)
        spans = np.where(goes_on & ~is_open, spans, 1)
        first, stop = -(-times // step), -(-(times + spans) // step)
        check_limit(int((stop - first).sum()), MOST_POSITIONS, "positions after resampling")
        before = Ragged.from_lengths(stop - first, first).owners
        if not len(before):
            raise OptionError("No object is present at any tick. Lower `every=`.")
        ticks = step * (first[before] + np.arange(len(before)) - np.searchsorted(before, before))
        share = ((ticks - times[before]) / spans[before])[:, None]
        moves = np.diff(points, axis=0, append=points[-1:])
        notes = [f"Resampled to a position every {self.spell(step)}."]
        if left := int(np.count_nonzero(is_open)):
            gap = counted(left, f"gap of over {self.spell(bridged)}")
            notes.append(f"Left {gap} open. `longest_gap=` sets that limit.")
        return replace(
            self,
            xy=self.surface.beneath(points[before] + share * moves[before]),
            owners=owners[before],
            times=ticks,
            categories=None,
            step=step,
            notes=(*self.notes, *notes),
            options=self.options
            | {"every": self.exactly(step), "longest_gap": self.exactly(bridged)},
        )

    def exactly(self, ticks: int) -> str | float:
        """Write a length of time as a JSON value that reads back the same."""
        length = ticks / self.clock.ticks
        if not self.clock.is_real:
            return int(length) if length.denominator == 1 else float(length)
        unit = next(u for u in (*"dhms", "ms", "us", "ns") if u == "ns" or not length % SECONDS[u])
        return f"{length // SECONDS[unit]}{unit}"

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each position: its `object`, `time`, coordinates and any `category`."""
        columns: dict[str, Any] = {"object": self.objects.names.gather(self.owners)}
        columns["time"] = self.clock.shown(self.times)
        columns |= dict(zip(self.surface.axes, self.xy.T, strict=True))
        return pl.DataFrame(
            columns | ({} if self.categories is None else {"category": self.categories})
        )
