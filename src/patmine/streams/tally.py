"""A summary of some baskets: bounds on the counts of the sets that may matter."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, int32s, int64s
from patmine.core.errors import OptionError, counted
from patmine.core.options import fraction
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.data.vocabulary import Vocabulary
from patmine.itemsets.mine import plan_itemsets
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.streams.baskets import checked_sizes, checked_support
from patmine.streams.kinds import MISSING, Places
from patmine.streams.result import EstimatedItemsets
from patmine.streams.window import stored_rows

_ADVICE = "Raise `min_support=` or `error=`, or lower `max_size=`."


@dataclass(frozen=True, eq=False)
class Tally:
    """Sets, each with the least and the greatest count that it may have in `n_rows` baskets.

    No other set is in more than `floor` of them.
    """

    vocabulary: Vocabulary
    sets: Ragged
    low: Int64s
    high: Int64s
    floor: int
    n_rows: int

    @classmethod
    def empty(cls) -> Self:
        """Summarize no baskets."""
        none, items = np.empty(0, np.int64), Vocabulary(pl.Series("item", [], pl.Int64))
        return cls(items, Ragged.from_lists([], np.int32), none, none, 0, 0)

    @classmethod
    def of(cls, baskets: Baskets, floor: int, max_size: int | None) -> Self:
        """Find the sets that are in more than `floor` baskets."""
        job = plan_itemsets(baskets, min_count=floor + 1, max_size=max_size, progress=False)
        job.run.advice = _ADVICE
        found = job.collect()
        sets, counts = Ragged(*found.parts["pattern"].for_kernel()), int64s(found.counts["count"])
        return cls(baskets.vocabulary, sets, counts, counts, floor, len(baskets))

    def __add__(self, other: Self) -> Self:
        return self._joined(other)[0]

    def with_rows(self, baskets: Baskets, floor: int, max_size: int | None) -> Self:
        """Count the sets in more baskets, and add those that are in more than `floor` of them."""
        whole, missed = self._joined(self.of(baskets, floor, max_size))
        sets = baskets.recoded(self.sets.take(missed), self.vocabulary)
        counts = cover_counts(baskets, sets, Run(progress=False))
        whole.low[missed] += counts
        whole.high[missed] += counts - floor
        return whole

    def _joined(self, other: Self) -> tuple[Self, Array]:
        """Return the tally of both, with these sets first, and which of them the other lacks."""
        names = [self.vocabulary.names, other.vocabulary.names]
        if self.vocabulary.is_text or other.vocabulary.is_text:
            names = [own.cast(pl.String) for own in names]
        vocabulary = Vocabulary(pl.concat(names).unique().sort())
        own, theirs = (each._in(vocabulary) for each in (self, other))
        places = Places(own, len(vocabulary)).of(theirs)
        new = np.flatnonzero(places == MISSING)
        places[new] = len(own) + np.arange(len(new))
        low = np.pad(self.low, (0, len(new)))
        high = np.pad(self.high, (0, len(new)), constant_values=self.floor) + other.floor
        low[places] += other.low
        high[places] += other.high - other.floor
        sets = Ragged.concatenate([own, theirs.take(new)])
        floor, n_rows = self.floor + other.floor, self.n_rows + other.n_rows
        missed = np.flatnonzero(np.bincount(places, minlength=len(own))[: len(own)] == 0)
        return type(self)(vocabulary, sets, low, high, floor, n_rows), missed

    def pruned(self, floor: int) -> Self:
        """Forget the sets that are surely in no more than so many baskets, and their items."""
        kept = np.flatnonzero(self.high > floor)
        sets, is_used = self.sets.take(kept), np.zeros(len(self.vocabulary), bool)
        is_used[sets.values] = True
        return type(self)(
            Vocabulary(self.vocabulary.names.filter(is_used)),
            sets.with_values(int32s(is_used.cumsum() - 1)[sets.values]),
            *(self.low[kept], self.high[kept], floor, self.n_rows),
        )

    def answer(self, waiting: Baskets, settings: dict[str, Any]) -> EstimatedItemsets:
        """Return the sets that may be frequent in these baskets and those `waiting` together."""
        n_rows, share = self.n_rows + len(waiting), settings["min_support"]
        least = max(math.ceil((exact(share) - exact(settings["error"])) * n_rows), 1)
        whole = self.with_rows(waiting, least - 1, settings.get("max_size"))
        is_large = whole.sets.lengths >= settings.get("min_size", 1)
        return whole.listed(np.flatnonzero((whole.low >= least) & is_large), settings, least)

    def listed(self, kept: Array, settings: dict[str, Any], least: int) -> EstimatedItemsets:
        """Return some of the sets as a result."""
        sets = self.sets.take(kept)
        found = EstimatedItemsets(
            {"pattern": sets.with_values(sets.values.astype(self.vocabulary.code_type))},
            {"count": self.low[kept], "count_high": self.high[kept]},
            self.vocabulary,
            Origin({"kind": "estimated"} | settings, self.n_rows),
            ("count", "support", "count_high"),
        )
        return finished(found, Run(), lambda: f"needs {counted(least, 'basket')}")

    def stored(self, name: str) -> dict[str, pl.DataFrame]:
        """Return the tables that `restored` takes."""
        sets = pl.DataFrame({"items": self.sets.to_series(), "low": self.low, "high": self.high})
        sizes = pl.DataFrame({"floor": [self.floor], "rows": [self.n_rows]})
        return {
            name: sets,
            f"{name}-items": self.vocabulary.names.to_frame(),
            f"{name}-size": sizes,
        }

    @classmethod
    def restored(cls, tables: dict[str, pl.DataFrame], name: str) -> Self:
        """Undo `stored`."""
        vocabulary, sets = Vocabulary(tables[f"{name}-items"]["item"]), tables[name]
        low, high = (int64s(sets[bound].to_numpy()) for bound in ("low", "high"))
        rows = stored_rows(sets["items"], len(vocabulary))
        return cls(vocabulary, rows, low, high, *tables[f"{name}-size"].row(0))

    def _in(self, vocabulary: Vocabulary) -> Ragged:
        sets = self.sets.with_values(vocabulary.codes_of(self.vocabulary.names)[self.sets.values])
        return sets if vocabulary.is_text == self.vocabulary.is_text else sets.rising()


def exact(share: float) -> Fraction:
    """Return a share as the decimal that was typed."""
    return Fraction(repr(share))


def checked_bounds(
    min_support: float | None, error: float | None, min_size: int, max_size: int | None
) -> dict[str, Any]:
    """Return the settings of a miner whose counts may be too low by a share of the rows."""
    share = checked_support(min_support)
    error = float(exact(share) / 10) if error is None else error
    if fraction("error", error, allow_zero=False) >= share:
        raise OptionError(f"`error=` must be below `min_support=`, which is {share:g}.")
    return {"min_support": share, "error": float(error)} | checked_sizes(min_size, max_size)
