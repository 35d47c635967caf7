"""Patterns that both sides have, but in different places (after Li, Chen and Wu 2019)."""

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int64s
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.sequences.ground import Ground
from patmine.sequences.scan import Matches, values_by_pattern

LOCATION_FACTS = ("location_score", "location_cut", "is_earlier", "location_deviation")


def location_facts(
    ground: Ground, patterns: Ragged, classes: Array, codes: Array, by_time: bool
) -> dict[str, Array]:
    """Find for each pattern the least cut that best tells its class by where it first starts.

    A place is a position from 0 or else a time: as given if it is a plain number, and otherwise in
    seconds since the sequence began.
    """
    data = ground.data
    if by_time and data.times is None:
        raise OptionError("This kind needs times. Read the sequences with `time=`.")

    def first_events(found: Matches) -> Array:
        return int64s(int64s(found.rows) << 32 | ground.events_of(found.first))

    matches = values_by_pattern(ground, patterns, first_events, Run(progress=False))
    rows, events, owners = matches.values >> 32, matches.values & LOW, matches.owners
    places = (events - data.starts[rows]).astype(float)
    if by_time:
        places = data.clock.lengths(
            data.moments[events] - data.moments[data.starts[rows]] * data.clock.is_real
        )
    n_inside = np.bincount(codes, minlength=classes.max(initial=0) + 1)[classes[owners]]
    frame = pl.DataFrame(
        {"pattern": owners, "place": places, "is_in": codes[rows] == classes[owners]}
        | {"n_in": n_inside, "n_out": len(codes) - n_inside}
    ).sort("pattern", "place")
    place, sides = pl.col("place"), {"in": pl.col("is_in"), "out": ~pl.col("is_in")}
    before = {s: own.cum_sum().over("pattern") / pl.col(f"n_{s}") for s, own in sides.items()}
    after = {
        s: (own.sum() - own.cum_sum()).over("pattern") / pl.col(f"n_{s}")
        for s, own in sides.items()
    }
    earlier = pl.min_horizontal(before["in"], after["out"])
    later = pl.min_horizontal(after["in"], before["out"])
    deviations = (place.filter(own).std(ddof=0).over("pattern") for own in sides.values())
    best = (
        frame.with_columns(
            location_score=pl.max_horizontal(earlier, later),
            location_cut=place,
            is_earlier=earlier >= later,
            location_deviation=pl.max_horizontal(deviations),
        )
        .unique(["pattern", "place"], keep="last", maintain_order=True)
        .sort("location_score", descending=True, maintain_order=True)
        .unique("pattern", keep="first")
    )
    facts = dict(
        zip(
            LOCATION_FACTS,
            (np.full(len(patterns), v) for v in (0.0, np.nan, False, np.nan)),
            strict=True,
        )
    )
    for name, column in facts.items():
        column[best["pattern"].to_numpy()] = best[name].to_numpy()
    return facts
