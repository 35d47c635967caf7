"""Patterns within one long sequence: episodes that recur, and itemsets that recur on time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import choice, takes_keywords_of
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.covers import covers
from patmine.data.sequences import Sequences
from patmine.data.vocabulary import Vocabulary
from patmine.io.sequences import read_sequences
from patmine.measures.expression import Fact
from patmine.patterns.origin import Origin
from patmine.query.items import Items
from patmine.query.job import PlainKind
from patmine.sequences.engine.nodes import ENTRY
from patmine.sequences.engine.search import Brood
from patmine.sequences.ground import Ground
from patmine.sequences.job import Job, asked_of, plan_plain
from patmine.sequences.result import SEQUENCE_FACTS, SequencePatterns

_ADVICE = "Raise `min_count=`, lower `max_size=`, or keep the best with `top=`."


class Episodes(SequencePatterns):
    """Episodes. A `count` is of occurrences that do not overlap, and `support` is per event."""

    name = "episodes"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = SEQUENCE_FACTS - {"median_time"}
    ranking = ("count",)
    counting = "episodes"
    counted_noun = "occurrence"
    _row_noun = "event"

    @staticmethod
    def size_of(data: Sequences) -> int:
        """Return what a support is a share of."""
        return len(data.events)

    def evaluate(self, data: Any) -> Self:
        """Count the same patterns in other data. The present measures stay, as ``mined_*``."""
        found = super().evaluate(data)
        return replace(found, origin=replace(found.origin, n_rows=self.size_of(found.data)))


class PeriodicItemsets(Episodes):
    """Sets of items, each with the events that hold it and its `period`: the longest wait."""

    name = "periodic-itemsets"
    fact_names = Episodes.fact_names - {"events"} | {"period"}
    view_names = ("bars",)
    counting = "events"
    counted_noun = "event"
    states_gaps = False

    @classmethod
    def encoded(
        cls,
        frame: pl.DataFrame,
        codes: Callable[[pl.Series], Ragged],
        vocabulary: Vocabulary,
        origin: Origin,
    ) -> dict[str, Ragged]:
        """Undo `decoded`."""
        return super().encoded(
            frame.select(pl.col("pattern").implode().over(pl.int_range(pl.len()))),
            codes,
            vocabulary,
            origin,
        )

    def decoded(self) -> list[pl.Series]:
        """Return each pattern as a list of items."""
        return [super().decoded()[0].list.first()]

    @property
    def _noun(self) -> str:
        return "periodic itemset"

    def _compute(self, fact: Fact) -> Array:
        if fact.name != "period" or self.data is None:
            return super()._compute(fact)
        data = _timeline(self.data)
        sets = data.events.recoded(self.alphabet.items(self._whole), self.vocabulary)
        return data.clock.lengths(_periods(data, covers(data.events, sets, Run(progress=False))))


def _plan_episodes(
    data: Any,
    *,
    window: Any = None,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: PlainKind | Literal["auto"] = "auto",
    min_gap: int | None = None,
    max_gap: int | None = None,
    min_delay: Any = None,
    max_delay: Any = None,
    starts_with: Items | None = None,
    ends_with: Items | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    where: str | None = None,
    attributes: Any = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Job[Episodes]:
    """Check a query for episodes.

    Parameters
    ----------
    data
        Sequences, or anything that `read_sequences` understands with no options. The counts of
        several are added up.
    min_support
        The least number of occurrences for each event of the data.
    min_count
        The least number of occurrences that do not overlap in time.
    kind
        As for sequences. "auto" is frequent, but closed in the default answer.
    """
    if window is max_gap is max_delay is None:
        raise OptionError('An episode needs a limit, such as `window="10m"` or `max_gap=2`.')
    given = dict(locals())
    choice("kind", kind, ("auto", *get_args(PlainKind)))
    asked = asked_of(read_sequences(data), given, _ADVICE)
    return plan_plain(asked, Episodes)


@takes_keywords_of(_plan_episodes)
def mine_episodes(job: Job[Episodes]) -> Episodes:
    """Find the events that follow each other again and again in one long sequence.

    With no threshold and no `top`, the answer is the 50 most frequent closed episodes of two or
    more events.

    Examples
    --------
    >>> found = mine_episodes(["abxabaxxb"], window=1, min_count=2, min_size=2)
    >>> [(row["pattern"], row["count"]) for row in found]
    [([['a'], ['b']], 2)]
    """
    return job.collect()


def _plan_periodic(
    data: Any,
    *,
    max_period: Any = None,
    min_support: float | None = None,
    min_count: int | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    where: str | None = None,
    attributes: Any = None,
    top: int | None = None,
    by: str | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Job[PeriodicItemsets]:
    """Check a query for periodic itemsets.

    Parameters
    ----------
    data
        Sequences, or anything that `read_sequences` understands with no options. The events of
        several are put on one line of time.
    max_period
        The longest time without the itemset, such as "7d". With no times, a number of positions.
    min_support
        The least share of the events that hold an itemset.
    min_count
        The least number of events that hold an itemset.
    top
        Keep only so many of the best.
    """
    if max_period is None:
        raise OptionError('Give the longest time without an itemset, such as `max_period="7d"`.')
    given, data = dict(locals()), read_sequences(data)
    least = 1 if min_support is min_count is None else min_count
    asked = asked_of(_timeline(data), given, _ADVICE, kind="frequent", min_count=least)
    job = plan_plain(asked, PeriodicItemsets)
    check = partial(_on_time, job.hunt.ground, data.clock.span("max_period", max_period))
    hunt = replace(
        job.hunt, empty=replace(job.hunt.empty, data=data), checks=(check,), reads_last=True
    )
    return Job(hunt, (*job.measures, "period"))


@takes_keywords_of(_plan_periodic)
def mine_periodic(job: Job[PeriodicItemsets]) -> PeriodicItemsets:
    """Find the sets of items that are never absent for longer than `max_period`.

    The time from the data's first event to an itemset's first, and from its last to the end, counts
    too.

    Examples
    --------
    >>> days = [["tea", "jam"], ["tea"], ["tea", "jam"], ["egg"], ["tea", "jam"]]
    >>> [(row["pattern"], row["period"]) for row in mine_periodic([days], max_period=2)]
    [(['tea'], 2.0), (['jam'], 2.0), (['jam', 'tea'], 2.0)]
    """
    return job.collect()


def _timeline(data: Sequences) -> Sequences:
    """Make one sequence of all events: by time, or else one sequence after another."""
    order = (
        np.arange(len(data.events)) if data.times is None else np.argsort(data.times, kind="stable")
    )
    whole = data.with_events(order, np.array([0, len(order)]))
    return replace(whole, keys=None, classes=None, opens_visit=None)


def _periods(data: Sequences, events: Ragged) -> Array:
    """Return the longest stretch of a timeline between the events of each row."""
    if not len(data.events) or not len(events):
        return np.zeros(len(events), np.int64)
    times, first, last = data.moments[events.values], *data.moments[[0, -1]]
    waits = np.insert(times, events.offsets[1:], last) - np.insert(
        times, events.offsets[:-1], first
    )
    periods: Array = np.maximum.reduceat(waits, events.offsets[:-1] + np.arange(len(events)))
    return periods


def _on_time(ground: Ground, max_period: int, brood: Brood, _: Brood) -> None:
    lists = brood.nodes.occurrences
    events = lists.with_values(ground.events_of(lists.values & ENTRY))
    brood.drop(_periods(ground.data, events) > max_period)
