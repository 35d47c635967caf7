"""Exact itemsets of a landmark or a sliding window, under inserts and deletes."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import choice, least_count, not_negative, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.clock import Clock, length_of_time
from patmine.io.table import read_table
from patmine.itemsets.mine import mine_itemsets
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.ranked import Found
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.streams import kinds
from patmine.streams.base import Fault
from patmine.streams.baskets import BasketMiner, baskets_of, checked_sizes, read_batch
from patmine.streams.index import ABSENT, Fingerprints
from patmine.streams.listing import by_falling_count
from patmine.streams.records import Event, event_of, seconds_of
from patmine.streams.state import State
from patmine.streams.tree import CountTree, Overgrown

Kind = Literal[
    "frequent",
    "closed",
    "maximal",
    "weighted-maximal",
    "minimal-rare",
    "rare",
    "rare-item",
    "sporadic",
]
_OF_QUERY = ("kind", "min_support", "min_count", "min_size", "max_size")
_OF_RARE = ("min_rare_support", "min_rare_count")
_FEW_CHANGES = 1000
_LATEST = 1e11  # seconds from 1970. A later time is in some smaller unit


class IncrementalItemsets(BasketMiner):
    """The itemsets of the baskets now in a window, exactly as `mine_itemsets` would find them.

    With neither `size` nor `duration`, the window holds every basket that was not deleted.

    Parameters
    ----------
    min_support
        The least share of the rows that hold a pattern, above 0 and up to 1.
    min_count
        The least number of rows that hold a pattern.
    kind
        The kind of itemset that the exact miner keeps.
    size
        The rows in a window.
    duration
        The length of a sliding window, such as "10m", or a number in the unit of the times.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern.
    weights
        For weighted-maximal: a file or a frame with the columns "item" and "weight". In Python,
        also a mapping. Any other item weighs 1.
    min_rare_support
        The least share of the rows that hold a rare set.
    min_rare_count
        The least number of rows that hold a rare set. By default 1, and 0 for minimal-rare.

    Examples
    --------
    >>> miner = IncrementalItemsets(min_count=2, kind="closed", size=3)
    >>> miner.update([["egg"], ["egg"], ["jam", "tea"], ["tea", "jam"]])
    >>> [(row["pattern"], row["count"]) for row in miner.result()]
    [(['jam', 'tea'], 2)]
    """

    name = "exact"

    def __init__(
        self,
        *,
        min_support: float | None = None,
        min_count: int | None = None,
        kind: Kind = "frequent",
        size: int | None = None,
        duration: Any = None,
        min_size: int = 1,
        max_size: int | None = None,
        weights: Any = None,
        min_rare_support: float | None = None,
        min_rare_count: int | None = None,
    ) -> None:
        if (choice("kind", kind, get_args(Kind)) == kinds.WEIGHTED) != (weights is not None):
            raise OptionError(f'`weights=` and `kind="{kinds.WEIGHTED}"` go together.')
        if size is not None and duration is not None:
            raise OptionError("A window has a `size=` or a `duration=`, but not both.")
        least_count(min_support, min_count, 0)
        super().__init__(
            min_support=min_support and float(min_support),
            min_count=min_count and int(min_count),
            kind=kind,
            size=None if size is None else whole_number("size", size, 1),
            duration=None if duration is None else length_of_time("duration", duration),
            **checked_sizes(min_size, max_size),
            weights=None if weights is None else _checked_weights(weights),
            min_rare_support=min_rare_support,
            min_rare_count=min_rare_count,
        )
        self._query(self._window.census()[0])
        if min_rare_count is not None:
            self.settings["min_rare_count"] = int(min_rare_count)
        self._has_unit = isinstance(self.settings.get("duration"), str)
        clock = Clock(Fraction(10**6), self._has_unit)
        self._span = None if duration is None else clock.span("duration", duration) / 1e6
        if self._span == 0:
            raise OptionError("`duration=` must be above 0.")
        self._now = -math.inf
        self._fingerprints = Fingerprints(self._window)
        self._tree: CountTree | None = None
        self._added: list[Ragged] = []
        self._removed: list[Ragged] = []
        self._changes = self._patience = 0

    @property
    def status(self) -> dict[str, Any]:
        """The miner's own figures, with the rows now in the window."""
        return super().status | {"window": len(self._window)}

    def baskets(self) -> Baskets:
        """Return the baskets now in the window, the oldest first."""
        return self._window.baskets()

    def update(self, batch: Any, times: Any = None) -> None:
        """Take the next baskets. With a `duration`, `times` has a number or a moment for each."""
        baskets = read_batch(batch)
        if (times is None) != (self._span is None):
            raise OptionError(
                "`duration=` goes with a time for each basket: the second argument of `update`, or "
                "the field 'time' of a JSON record."
            )
        seconds = None if times is None else np.array([*map(self._seconds, times)], float)
        if seconds is not None and len(seconds) != len(baskets):
            given = counted(len(seconds), "value")
            raise OptionError(f"`times=` has {given}, for {counted(len(baskets), 'basket')}.")
        self._append(baskets, seconds)

    def delete(self, batch: Any) -> None:
        """Take out the oldest copy of each basket. If one is not in the window, nothing changes."""
        places = self._places_of(baskets := read_batch(batch))
        for row in np.flatnonzero(places == ABSENT)[:1]:
            raise InputError(_absence(baskets.take(row[None]).to_polars()["items"][0].to_list()))
        self._remove(places)

    def result(self) -> Itemsets:
        """Return the itemsets of the window. They do not hold it: `baskets` gives that."""
        census, codes = self._window.census()
        query, run = self._query(census), Run(progress=False)
        if self.settings["kind"] == kinds.WEIGHTED:
            return self._weighted(census, codes, query, run)
        found = self._maintained(census, codes, query, run)
        if found is None:
            return replace(mine_itemsets(self.baskets(), **query.keywords), data=None)
        result = _itemsets(found, census, query)
        if query.kind in kinds.FILTERS:
            result = replace(result.take(by_falling_count(result.counts["count"])), is_ordered=True)
        return finished(result, run, lambda: query.why_empty(census))

    def _query(self, census: Baskets) -> ItemsetQuery:
        keywords = {n: self.settings[n] for n in (*_OF_QUERY, *_OF_RARE) if n in self.settings}
        keywords |= {"kind": "maximal"} if keywords["kind"] == kinds.WEIGHTED else {}
        return ItemsetQuery.parse(census, **keywords)

    def _maintained(
        self, census: Baskets, codes: Array, query: ItemsetQuery, run: Run
    ) -> Found | None:
        """Answer from the tree, unless mining the window is the quicker way."""
        is_floored = query.kind in ("rare", "rare-item", "sporadic")
        least = query.rare_floor if is_floored else query.min_count
        max_size = None if query.kind in ("closed", "maximal") else query.max_size
        if (tree := self._grown(least, max_size, run)) is None:
            return None

        def recoded(found: Found) -> Found:
            return found._replace(sets=found.sets.with_values(codes.take(found.sets.values)))

        frequent = recoded(tree.frequent(least))
        if query.kind != "minimal-rare":
            return kinds.FILTERS[query.kind](frequent, census, query)
        border = tree.border(least, query.rare_floor)
        is_gone = self._window.item_counts[border.sets.values] == 0
        border = border.where(border.sets.with_values(is_gone).sums() == 0)
        return kinds.minimal_rare(frequent, recoded(border), census, query)

    def _weighted(self, census: Baskets, codes: Array, query: ItemsetQuery, run: Run) -> Itemsets:
        weights = kinds.item_weights(self.settings["weights"], census)
        share = self.settings.get("min_support")
        bar, per = (query.min_count, 1) if share is None else (share, len(census))
        heaviest = weights[census.item_counts > 0].max(initial=0)
        least = max(int(min(bar * per / heaviest, 2**31)), 1) if heaviest else len(census) + 1
        plain = ItemsetQuery.parse(census, min_count=least)
        if (found := self._maintained(census, codes, plain, run)) is None:
            mined = mine_itemsets(self.baskets(), min_count=least)
            found = Found(mined.parts["pattern"], mined.counts["count"])
        found = kinds.weighted_maximal(found, census, weights, bar, per)
        keywords = {name: self.settings[name] for name in _OF_QUERY if name in self.settings}
        table = pl.DataFrame({"item": census.vocabulary.names, "weight": weights})
        result = _itemsets(found, census, replace(query, keywords=keywords))
        result = result.with_measures("count * avg(weight)", attributes=table)
        return finished(result, run, lambda: f"needs a weighted count of {bar * per:g}")

    def _grown(self, least: int, max_size: int | None, run: Run) -> CountTree | None:
        """Bring the tree up to date, or plant one, if results are asked for often enough."""
        tree, added, removed = self._tree, self._added, self._removed
        is_due = self._is_often_asked and self._patience <= 0
        # An interrupted tree would be wrong, so it is put back only when it is whole.
        self._tree, self._added, self._removed, self._changes = None, [], [], 0
        if not is_due:
            return None
        if tree is None or tree.is_worn:
            tree, added, removed = CountTree(self._window, max_size), [], []
        self._patience = len(self._window)
        with suppress(Overgrown):
            tree.count(added, removed, run)
            tree.grow(least, run)
            self._tree, self._patience = tree, 0
        return self._tree

    @property
    def _is_often_asked(self) -> bool:
        return self._changes <= len(self._window) // 4 + _FEW_CHANGES

    def _note(self, rows: Ragged, log: list[Ragged]) -> None:
        self._changes += len(rows)
        self._patience -= len(rows)
        if self._tree is not None and self._is_often_asked:
            log.append(rows)
        else:
            self._tree, self._added, self._removed = None, [], []

    def _append(self, baskets: Baskets, times: Array | None = None) -> None:
        if times is not None:
            self._now = float(times.max(initial=self._now))
        self._note(self._hold(baskets, times), self._added)
        self._settle()

    def _settle(self) -> None:
        window = self._window
        if self._span is not None:
            is_old = window.times[: window.end] <= self._now - self._span
            self._remove(np.flatnonzero(is_old & window.is_held[: window.end]))
        elif "size" in self.settings:
            self._remove(window.oldest(len(window) - self.settings["size"]))

    def _remove(self, places: Array) -> None:
        if len(places):
            self._note(self._window.remove(places), self._removed)

    def _places_of(self, baskets: Baskets) -> Array:
        return self._fingerprints.places_of(self._window.recoded(baskets))

    def _seconds(self, time: Any) -> float:
        if (seconds := seconds_of(time)) > _LATEST and self._has_unit:
            raise InputError(
                f"The time {quoted(time)} is not in seconds. Give `duration=` as a plain number, "
                "in the unit of the times."
            )
        return seconds

    def _checked(self, record: Any) -> Event:
        event = event_of(record)
        is_timed = self._span is not None and not event.is_deleted
        return event._replace(time=self._seconds(event.time)) if is_timed else event

    def _take(self, records: dict[int, Event]) -> list[Fault]:
        faults = []
        for is_deleted, group in groupby(records, lambda number: records[number].is_deleted):
            numbers = list(group)
            events = [records[number] for number in numbers]
            if not is_deleted:
                times = None if self._span is None else np.array([each.time for each in events])
                self._append(baskets_of(events), times)
                continue
            places = self._places_of(baskets_of(events))
            self._remove(places[places != ABSENT])
            absent = np.flatnonzero(places == ABSENT)
            faults += [(numbers[row], _absence(events[row].items)) for row in absent]
        return faults

    def _state(self) -> State:
        return State({"now": self._now if self._now > -math.inf else None}, self._window.stored())

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._now = -math.inf if state.values["now"] is None else float(state.values["now"])
        self._changes = len(self._window)


def _itemsets(found: Found, census: Baskets, query: ItemsetQuery) -> Itemsets:
    sets, counts, _ = found.where(query.admits(found.sets))
    return Itemsets(
        {"pattern": sets.with_values(sets.values.astype(census.vocabulary.code_type))},
        {"count": counts},
        census.vocabulary,
        Origin(query.keywords, len(census)),
        ("count", "support"),
    )


def _absence(items: list[Any]) -> str:
    return f"Cannot delete {quoted(items)}: no such basket is in the window, or not so many."


def _checked_weights(weights: Any) -> dict[str, float]:
    if not isinstance(weights, Mapping):
        table = read_table(weights, categories="item")
        weights = dict(zip(table.column("item"), table.column("weight"), strict=True))
    return {str(item).strip(): not_negative("weights", weight) for item, weight in weights.items()}
