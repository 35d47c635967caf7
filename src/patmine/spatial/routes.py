"""`mine_routes`, and its result."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.io.positions import read_again, read_tracks
from patmine.query.items import Items
from patmine.query.job import PlainKind
from patmine.sequences.alphabet import Alphabet
from patmine.sequences.ground import Ground
from patmine.sequences.limits import Limits
from patmine.sequences.mine import mine_sequences
from patmine.sequences.occurrences import earliest
from patmine.sequences.scan import values_by_pattern
from patmine.spatial.annotated import Annotated
from patmine.spatial.visits import Visits, read_regions

TIMES = ("least_times", "median_times", "greatest_times")
_MATCHES_AT_ONCE = 1 << 20


class TimedRoutes(Annotated):
    """Visits in order, with the least, the median and the greatest time of each step between.

    Times are in seconds, unless the data's have no unit. The rows are the objects.
    """

    list_names: ClassVar[tuple[str, ...]] = TIMES
    fact_names = frozenset({"count", "rows", "size"})
    ranking = ("count",)
    view_names = ("route-map", "steps", "bars")
    _row_noun = "track"

    @abstractmethod
    def _earliest(self, data: Visits, run: Run) -> Ragged:
        """List for each pattern the events of its earliest occurrence in each track."""

    def evaluate(self, data: Any) -> Self:
        """Count and time the same routes in other tracks. The counts stay, as ``mined_*``."""
        return super().evaluate(data).timed(Run())

    def timed(self, run: Run) -> Self:
        """Measure the steps in the result's own data: a step in building a result."""
        sequences, sizes = self.data.sequences, self.parts["pattern"].lengths
        steps = Ragged.from_lengths(sizes - 1, np.empty(0))
        times = np.full((len(TIMES), steps.offsets[-1]), np.nan)
        weights = Ragged.from_lengths(sizes * self.counts["count"], np.empty(0)).offsets
        cuts = np.flatnonzero(np.diff(weights[:-1] // _MATCHES_AT_ONCE, prepend=-1, append=-1))
        for start, stop in pairwise(cuts):
            events = self.take(slice(start, stop))._earliest(self.data, run)
            owners = events.owners
            places = (np.arange(len(owners)) - events.offsets[owners]) % sizes[start + owners]
            delays = np.diff(sequences.moments[events.values], prepend=0)
            frame = pl.DataFrame(
                {"step": steps.offsets[start + owners] + places - 1, "time": delays}
            )
            time = pl.col("time").cast(pl.Float64)
            found = (
                frame.filter(places > 0)
                .group_by("step")
                .agg(a=time.min(), b=time.median(), c=time.max())
            )
            times[:, found["step"]] = sequences.clock.lengths(found.drop("step").to_numpy().T)
        lists = {name: steps.with_values(own) for name, own in zip(TIMES, times, strict=True)}
        reading = self.origin.reading | {"has_real_times": sequences.clock.is_real}
        return replace(self, parts=self.parts | lists, origin=replace(self.origin, reading=reading))

    def _read(self, data: Any) -> Visits:
        options = self.origin.reading
        tracks = read_again(read_tracks, data, options)
        return Visits.of(tracks, self.query.get("cell"), options.get("regions"))

    def _covers(self, data: Visits, run: Run) -> Ragged:
        events, sizes = self._earliest(data, run), self.parts["pattern"].lengths
        counts = events.lengths // sizes
        firsts = Ragged.from_lengths(np.repeat(sizes, counts), events.values).offsets[:-1]
        return Ragged.from_lengths(counts, data.sequences.owners[events.values[firsts]])

    def _pattern_texts(self) -> pl.Series:
        return Alphabet(self.vocabulary).spell(self.parts["pattern"])

    def _shown_lists(self) -> dict[str, Callable[[float], str]]:
        return {"median_times": self.spell_time}


class Routes(TimedRoutes):
    """Cells, regions or categories in the order of their visits, with the times between."""

    name = "routes"

    def _earliest(self, data: Visits, run: Run) -> Ragged:
        patterns = self.parts["pattern"]
        ground = Ground(data.sequences.in_codes_of(self.vocabulary), Limits.of(self.origin.query))
        rows = values_by_pattern(ground, patterns, lambda found: found.rows, run)
        entries = earliest(ground, patterns, rows.owners, rows.values)
        return Ragged(entries.offsets[rows.offsets], ground.events_of(entries.values))


@with_keywords()
def mine_routes(
    data: Any,
    *,
    cell: float | str | None = None,
    regions: Any = None,
    min_support: float | None = None,
    min_count: int | None = None,
    max_delay: Any = None,
    max_gap: int | None = None,
    window: Any = None,
    kind: PlainKind | Literal["auto"] = "auto",
    starts_with: Items | None = None,
    ends_with: Items | None = None,
    must_contain: Items | None = None,
    exclude: Items | None = None,
    min_size: int = 2,
    max_size: int | None = None,
    top: int | Literal["auto"] | None = "auto",
    with_ties: bool = False,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Routes:
    """Find the regions, or the kinds of place, that many objects visit in turn, and how quickly.

    With neither `cell` nor `regions`, each position is a visit to its category. With no threshold,
    the answer is the 50 most frequent closed routes.

    Parameters
    ----------
    data
        Tracks, or what `read_tracks` takes. Its keywords, such as `category=`, may follow.
    cell
        The side of the squares of a grid. With longitude and latitude it is in metres.
    regions
        Polygons with a "name", as GeoJSON or in a table of WKT. In Python, also a GeoDataFrame,
        places, or a mapping from names to geometries.
    min_support
        The least share of the objects that take a route.
    min_count
        The least number of objects that take a route.
    max_delay
        The most time from the start of one visit to that of the next, such as "30m".
    max_gap
        The most visits that are skipped between two of a route. With 0, they are adjacent.
    kind
        All frequent routes, or the closed or maximal ones, or generators, as for sequences.
    min_size
        The fewest visits in a route.
    max_size
        The most visits in a route.

    Examples
    --------
    >>> rows = {"id": [*"aabb"], "t": [0, 4, 1, 7], "x": [1, 12, 3, 18], "y": [2] * 4}
    >>> mine_routes(rows, cell=10, min_count=2).to_polars().row(0)
    (['(5 5)', '(15 5)'], [4.0], [5.0], [6.0], 2, 1.0)
    """
    query = {k: v for k, v in locals().items() if k not in ("data", "cell", "regions", "reading")}
    tracks = read_tracks(data, **reading)
    if cell is not None and regions is not None:
        raise OptionError("Give `cell=` or `regions=`, not both.")
    side = None if cell is None else tracks.surface.length("cell", cell)
    areas = None if regions is None else read_regions(regions, tracks.surface)
    visits = Visits.of(tracks, side, areas)
    found = mine_sequences(visits.sequences, **query)
    origin = replace(
        found.origin,
        query=({"cell": side} if side else {}) | found.query,
        remarks=found.origin.remarks + visits.remarks,
        reading=tracks.options | {"regions": areas, "is_geographic": tracks.surface.is_geographic},
    )
    patterns: Array = found.parts["pattern"].values.astype(found.vocabulary.code_type)
    routes = Routes(
        {"pattern": found.parts["pattern"].with_values(patterns)},
        {"count": found.counts["count"]},
        found.vocabulary,
        origin,
        ("count", "support"),
        visits,
        is_ordered=found.is_ordered,
    )
    return routes.timed(Run(threads, None, max_memory, progress))
