"""The limits on the size and the items of sequential patterns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.data.sequences import Sequences
from patmine.query.items import ItemLimits, Items
from patmine.sequences.alphabet import Alphabet
from patmine.sequences.engine.search import Brood
from patmine.sequences.ground import Ground

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Scope:
    """The patterns that a query admits.

    Attributes
    ----------
    allowed
        By code.
    starts, ends
        The first event, or the last, must hold one of these codes, if there are some.
    """

    min_size: int
    max_size: int
    allowed: Array
    required: Array
    starts: Array
    ends: Array

    @classmethod
    def parse(
        cls, data: Sequences, min_size: int, max_size: int | None, **items: Items | None
    ) -> tuple[Scope, dict[str, Any]]:
        """Check the keywords, and return them too."""
        min_size = whole_number("min_size", min_size, 1)
        max_size = None if max_size is None else whole_number("max_size", max_size, min_size)
        named, allowed, keywords = ItemLimits.parse(data.events, **items)
        longest = longest_of(data)
        asked = (named.get(name, _NONE) for name in ("must_contain", "starts_with", "ends_with"))
        scope = cls(min(min_size, longest + 1), min(max_size or longest, longest), allowed, *asked)
        return scope, {"min_size": min_size, "max_size": max_size, **keywords}

    @classmethod
    def of_all(cls, max_size: int, allowed: Array) -> Scope:
        """Admit every pattern of some items, up to a size."""
        return cls(1, max_size, allowed, _NONE, _NONE, _NONE)

    @property
    def asks_for_items(self) -> bool:
        """Whether a pattern must hold some item."""
        return bool(len(self.required) or len(self.starts) or len(self.ends))

    def admits(self, patterns: Ragged, alphabet: Alphabet) -> Array:
        """Say which patterns are within the limits."""
        sizes, items = patterns.lengths, alphabet.items(patterns)
        passes = (sizes >= self.min_size) & (sizes <= self.max_size)
        if not self.allowed.all():
            passes &= items.with_values(self.allowed[items.values]).sums() == sizes
        for code in self.required:
            passes &= _hold_any(items, code)
        if len(self.starts) or len(self.ends):
            events, firsts = alphabet.events(patterns)
            for codes, places in (self.starts, firsts[:-1]), (self.ends, firsts[1:] - 1):
                passes &= _hold_any(events.take(places), codes) if len(codes) else True
        return passes

    def useful_rows(self, data: Sequences) -> Array:
        """List the sequences that have the items which every pattern has."""
        has_all = np.ones(len(data), bool)
        for codes in (*self.required[:, None], self.starts, self.ends):
            has_all &= _hold_any(data.rows, codes) if len(codes) else True
        return np.flatnonzero(has_all)

    def check(self, ground: Ground, brood: Brood, _: Brood) -> None:
        """Lower the masks of a brood."""
        if not self.asks_for_items:
            brood.is_wanted &= brood.sizes >= self.min_size
            return
        alphabet, patterns, parents = ground.alphabet, brood.nodes.patterns, brood.nodes.parents
        brood.is_wanted &= self.admits(patterns, alphabet)
        if len(self.starts):
            events, firsts = alphabet.events(patterns)
            may_join = (np.diff(firsts) == 1) & (not ground.data.is_single)
            brood.may_grow &= may_join | _hold_any(events.take(firsts[:-1]), self.starts)
        if ground.limits.bound_steps:
            return
        # Whatever a node can come to hold, its parent can take at once.
        items = alphabet.items(patterns)
        newest = items.values[items.offsets[1:] - 1]
        for code in self.required:
            brood.may_grow &= _hold_any(items, code) | np.isin(parents, parents[newest == code])
        if len(self.ends) and ground.data.is_single:
            brood.may_grow &= np.isin(parents, parents[np.isin(newest, self.ends)])


def longest_of(data: Sequences) -> int:
    """Return a size that no pattern passes."""
    return int(data.rows.lengths.max(initial=1))


def _hold_any(rows: Ragged, codes: Array) -> Array:
    holds: Array = rows.with_values(np.isin(rows.values, codes)).sums() > 0
    return holds
