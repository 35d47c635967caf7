"""What a user asks of an itemset search, checked and put in item codes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.core.options import choice, least_count, whole_number
from patmine.core.ragged import Ragged
from patmine.data.attributes import Attribute
from patmine.data.baskets import Baskets
from patmine.io.attributes import Attributes
from patmine.itemsets.facts import ITEMSET_FACTS, Sources
from patmine.itemsets.settings import BELOW_THRESHOLD, RARE_KINDS, Kind, checked_settings
from patmine.measures.parser import parse
from patmine.query.items import ItemLimits, Items


@dataclass(frozen=True, eq=False)
class ItemsetQuery:
    """The itemsets wanted.

    Attributes
    ----------
    required
        The codes that every itemset holds.
    allowed
        For each code, whether an itemset may hold it.
    keywords
        The query as JSON values, with the settings of its kind.
    preserved
        The measures that a closed or free set is so for: the count, or aggregates of weights.
    """

    kind: str
    min_count: int
    min_size: int
    max_size: int | None
    required: Array
    allowed: Array
    keywords: dict[str, Any]
    attributes: Attributes | None = None
    preserved: tuple[tuple[str, Attribute | None], ...] = (("count", None),)

    @classmethod
    def parse(
        cls,
        baskets: Baskets,
        *,
        kind: str = "frequent",
        min_support: float | None = None,
        min_count: int | None = None,
        min_size: int = 1,
        max_size: int | None = None,
        must_contain: Items | None = None,
        only: Items | None = None,
        exclude: Items | None = None,
        attributes: Attributes | None = None,
        **settings: Any,
    ) -> ItemsetQuery:
        """Check the keywords against the baskets."""
        kind = choice("kind", kind, get_args(Kind))
        least = least_count(min_support, min_count, len(baskets))
        min_size = whole_number("min_size", min_size, 0)
        max_size = None if max_size is None else whole_number("max_size", max_size, min_size)
        keywords: dict[str, Any] = {"kind": kind, "min_count": least, "min_size": min_size}
        if max_size is not None:
            keywords["max_size"] = max_size
        keywords |= checked_settings(kind, baskets, settings)

        limits = ItemLimits.parse(baskets, must_contain=must_contain, only=only, exclude=exclude)
        required, allowed = limits.named["must_contain"], limits.allowed
        keywords |= limits.keywords
        if kind in ("sporadic", "rare-item", "multiple-supports"):
            min_size = max(min_size, 1)
        sources = Sources(baskets.vocabulary, baskets, attributes)
        facts = [
            parse(m, "`preserve=`", ITEMSET_FACTS).value
            for m in keywords.get("preserve", ["count"])
        ]
        items = np.flatnonzero(baskets.item_counts)
        preserved = tuple(
            sources.column(f, items) if f.argument else ("count", None) for f in facts
        )
        return cls(
            kind, least, min_size, max_size, required, allowed, keywords, attributes, preserved
        )

    @property
    def is_plain(self) -> bool:
        """Whether the engine finds this kind by itself."""
        has_settings = {"with_border", "preserve", "tolerance"} & self.keywords.keys()
        return self.kind in ("frequent", "closed", "maximal", "generator") and not has_settings

    @property
    def rare_floor(self) -> int:
        """The least count of a rare set."""
        may_be_zero = self.kind in ("minimal-rare", "negative-border")
        return int(self.keywords.get("min_rare_count", not may_be_zero))

    def is_rare(self, counts: Array) -> Array:
        """Say which counts are below the threshold, and not below the floor."""
        return (counts >= self.rare_floor) & (counts < self.min_count)

    def down_to_floor(self) -> ItemsetQuery:
        """Ask for all the sets that reach the floor of rare ones."""
        return replace(self, kind="frequent", min_count=self.rare_floor)

    def among_rare_items(self, baskets: Baskets) -> ItemsetQuery:
        """Ask `down_to_floor` of the rare items alone."""
        allowed = self.allowed & (baskets.item_counts < self.min_count)
        query = replace(self.down_to_floor(), allowed=allowed)
        return query if allowed[self.required].all() else replace(query, min_count=len(baskets) + 1)

    def item_bars(self, baskets: Baskets) -> Array:
        """Return each item's own threshold: as given, or `beta` of its count, or the query's."""
        counts, beta = baskets.item_counts, self.keywords.get("beta", 0)
        bars = np.ceil(beta * counts).astype(np.int64)
        bars -= (bars - 1) / np.maximum(counts, 1) >= beta  # undoes the rounding of the product
        bars = np.maximum(bars, self.min_count)
        if given := self.keywords.get("min_item_counts"):
            names, own = zip(*given, strict=True)
            bars[baskets.vocabulary.codes_of(pl.Series(names))] = np.minimum(own, len(baskets) + 1)
        return np.asarray(bars)

    def room_beside(self, core: Array) -> int | None:
        """Return how many items a set may have besides some that it surely has."""
        return None if self.max_size is None else self.max_size - len(core)

    def admits(self, sets: Ragged) -> Array:
        """Say which sets are within the limits on size and items."""
        sizes = sets.lengths
        passes = sizes >= self.min_size
        if self.max_size is not None:
            passes &= sizes <= self.max_size
        if len(self.required):
            passes &= sets.with_values(np.isin(sets.values, self.required)).sums() == len(
                self.required
            )
        if self._bans_items:
            passes &= sets.with_values(self.allowed[sets.values]).sums() == sizes
        return passes

    @cached_property
    def _bans_items(self) -> bool:
        return not self.allowed.all()

    def has_no_items(self, baskets: Baskets) -> bool:
        """Say whether the items' own counts leave nothing to find."""
        is_frequent = baskets.item_counts >= self.min_count
        has_items = is_frequent[self.allowed].any() and is_frequent[self.required].all()
        return not (has_items or self.kind in RARE_KINDS)

    def why_empty(self, baskets: Baskets) -> str:
        """Explain a search that found nothing."""
        needs = f"needs {counted(self.min_count, 'basket')}"
        if self.kind in RARE_KINDS:
            if self.kind in BELOW_THRESHOLD:
                needs = f"needs a count from {self.rare_floor:,} to under {self.min_count:,}"
            return f"{needs}; no set within the limits on size and items is {self.kind}"
        commonest = int(baskets.item_counts[self.allowed].max(initial=0))
        if commonest < self.min_count:
            allowed = "" if self.allowed.all() else " allowed"
            return f"{needs}; the commonest{allowed} item is in {commonest:,}"
        rarest = int(baskets.item_counts[self.required].min(initial=len(baskets)))
        if rarest < self.min_count:
            return f"{needs}; a required item is in only {rarest:,}"
        reason = (
            f"{needs}; no {self.kind} itemset within the limits on size and items is in so many"
        )
        if self.kind in ("closed", "maximal"):
            reason += f" (limits filter the {self.kind} sets of the whole data)"
        return reason
