"""Tracks on a common clock, a tick at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Int64s
from patmine.core.errors import InputError, quoted
from patmine.core.ragged import Ragged
from patmine.data.positions import Tracks

_LEAST_IN_STEP = 0.25


@dataclass(frozen=True, eq=False)
class Timeline:
    """The times at which some object is present. Those are the rows of a group.

    Attributes
    ----------
    present
        The positions at each time.
    ticks
        The number of each time on the clock, which skips those at which nothing is present.
    """

    tracks: Tracks
    times: Int64s
    present: Ragged
    ticks: Int64s

    @classmethod
    def of(cls, tracks: Tracks) -> Timeline:
        """Find the clock, and refuse tracks that have none in common."""
        order = np.argsort(tracks.times, kind="stable")
        ordered = tracks.times[order]
        offsets = np.flatnonzero(np.concatenate([[True], ordered[1:] > ordered[:-1], [True]]))
        times = ordered[offsets[:-1]]
        ticks = np.append(0, np.cumsum(np.rint(np.diff(times) / _step(tracks, times))))
        return cls(tracks, times, Ragged(offsets, order), ticks.astype(np.int64))

    def __len__(self) -> int:
        return len(self.times)

    @property
    def ids(self) -> pl.Series:
        """The times, as the user gave them."""
        return self.tracks.clock.shown(self.times)


def _step(tracks: Tracks, times: Int64s) -> int:
    """Return the shortest tick. Others may be a little longer, as months are."""
    if tracks.step:
        return tracks.step
    for row in np.flatnonzero((np.diff(tracks.times) == 0) & (np.diff(tracks.owners) == 0))[:1]:
        name, time = tracks.to_polars().row(int(row))[:2]
        raise InputError(
            f"Object {quoted(name)} has two positions at time {time}. Correct them, or take their "
            "mean by resampling with `every=`."
        )
    step, gaps = int(np.diff(times).min()) if len(times) > 1 else 1, tracks.gaps
    if len(gaps) and np.mean(gaps < 1.5 * step) < _LEAST_IN_STEP:
        raise InputError(
            f"The objects have no common clock: each has a position about every "
            f"{tracks.spell(int(np.median(gaps)))}, but some times are {tracks.spell(step)} apart. "
            "Put them on one with `every=`, the time between two ticks."
        )
    return step
