"""The bits of several data sets under patterns that some of them share: after DiffNorm.

A pattern belongs to one or more *scopes*, each a set of the groups. A group's rows are covered by
the patterns of the scopes that it is in, and are sent in the prequential code.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from patmine.core.arrays import Array, int32s
from patmine.core.run import Run, by_chunks
from patmine.data.baskets import Baskets
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.code_table import integer_bits
from patmine.summaries.cover import Cover, standard_bits
from patmine.summaries.covering import CODES
from patmine.summaries.pairs import PairCounter
from patmine.summaries.unions import are_current, keep_improving

Itemset = tuple[int, ...]
Scope = frozenset[int]
_BYTES_A_UNION = 300  # with its share of the ranking of all groups
_bits_of = cache(lambda number: float(integer_bits(number)))


class _Group:
    """One data set, with the patterns that cover it."""

    def __init__(self, baskets: Baskets, n_items: int, run: Run) -> None:
        self.cover, self._n_items, self._run = Cover(baskets), n_items, run
        self.slots: dict[Itemset, int] = {}
        self.counter = PairCounter(self.cover, 1, baskets.longest, run)

    @property
    def bits(self) -> float:
        """The length of the rows."""
        usages = self.cover.state.usages[: len(self.cover.slots)]
        return float(self._shared(0, 0) - _worth(usages).sum())

    def saving(self, itemset: Itemset, *, commits: bool = False) -> float:
        """Return the bits saved by adding an itemset or, if it is here, by taking it out."""
        if is_here := itemset in self.slots:
            self.cover.remove(self.slots[itemset], commits=commits)
        else:
            slot = self.cover.add(int32s(itemset), commits=commits)
        slots, changes = self.cover.last_changes()
        usages = self.cover.state.usages[slots]
        if commits and is_here:
            del self.slots[itemset]
        elif commits:
            self.slots[itemset] = slot
        longer = self._shared(changes.sum(), 1 - 2 * is_here) - self._shared(0, 0)
        return float((_worth(usages + changes) - _worth(usages)).sum() - longer)

    def fallen(self) -> list[Itemset]:
        """Return the patterns whose usage the last change lowered."""
        slots, changes = self.cover.last_changes()
        spelt = (tuple(self.cover.slots.row(slot).tolist()) for slot in slots[changes < 0])
        return [itemset for itemset in spelt if itemset in self.slots]

    def usage(self, itemset: Itemset) -> int:
        """Count the rows whose cover has an itemset."""
        return int(self.cover.state.usages[self.slots[itemset]]) if itemset in self.slots else 0

    def unions(self, standard: Array) -> tuple[Array, Array, Array, Array]:
        """Return the key, the saving, the spelling and the two slots of each promising union.

        The saving is as if the union took just the covers that use both its halves.
        """
        (left, right, together), slots = self.counter.count(), self.cover.slots
        usages = self.cover.state.usages
        worth = _worth(counts := np.arange(usages.max(initial=0) + 1))
        alone = worth + (self._shared(0, 0) - self._shared(-counts, 1))

        def savings(some: slice) -> Array:
            before, both = usages[np.array([left[some], right[some]])], together[some]
            saved: Array = alone[both] + (worth[before - both] - worth[before]).sum(axis=0)
            return saved

        kept = np.flatnonzero((saved := by_chunks(savings, len(left))) > 0)
        self._run.check_room(_BYTES_A_UNION * len(kept))
        halves = np.column_stack([left[kept], right[kept]])
        spelt = np.bincount(slots.owners, standard[slots.values])
        return self.cover.keys()[halves].sum(1), saved[kept], spelt[halves].sum(1), halves

    def _shared(self, more_codes: Any, more_patterns: int) -> Any:
        from scipy.special import gammaln

        half = max(self._n_items + len(self.slots) + more_patterns, 1) / 2
        codes = self.cover.state.scalars[CODES] + more_codes
        return (gammaln(codes + half) - gammaln(half)) / math.log(2)


def _worth(usages: Array) -> Array:
    from scipy.special import gammaln

    bits: Array = (gammaln(usages + 0.5) - gammaln(0.5)) / math.log(2)
    return bits


def _toggled(old: frozenset[Scope], new: frozenset[Scope]) -> Scope:
    """Return the groups that gain or lose a pattern when its scopes change."""
    return frozenset().union(*old) ^ frozenset().union(*new)


class Model:
    """The scopes that each pattern is `placed` in."""

    def __init__(self, baskets: Baskets, classes: Array, scopes: list[Scope], run: Run) -> None:
        rows = (np.flatnonzero(classes == group) for group in range(len(scopes[0])))
        self.groups = [_Group(baskets.take(own), len(baskets.items), run) for own in rows]
        self.placed: dict[Itemset, frozenset[Scope]] = {}
        self._sizes, self._standard = dict.fromkeys(scopes, 0), standard_bits(baskets.item_counts)

    def bits(self) -> tuple[float, float]:
        """Return the length of the data, and of the model."""
        spelt = sum(len(own) * self._spelling(itemset) for itemset, own in self.placed.items())
        sizes = sum(_bits_of(size + 1) for size in self._sizes.values())
        return sum(group.bits for group in self.groups), spelt + sizes

    def place(self, itemset: Itemset, new: frozenset[Scope]) -> list[Itemset]:
        """Put an itemset in just these scopes. Return the patterns whose usage that lowers."""
        old, fallen = self.placed.get(itemset, frozenset()), []
        for group in (self.groups[place] for place in _toggled(old, new)):
            group.saving(itemset, commits=True)
            fallen += group.fallen()
        for scope in old ^ new:
            self._sizes[scope] += 1 - 2 * (scope in old)
        self.placed[itemset] = new
        return fallen

    def search(self, run: Run) -> None:
        """Keep unions while one saves bits."""
        list(keep_improving(self._candidates, self._improve, self._work, run))

    def _work(self) -> int:
        return sum(group.counter.work for group in self.groups)

    def _candidates(self) -> Iterator[tuple[int, Itemset]]:
        """Yield the unions that should save bits, the best first, unless a half changed much."""
        parts = [group.unions(self._standard) for group in self.groups]
        keys, savings, costs, halves = (np.concatenate(own) for own in zip(*parts, strict=True))
        owners = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
        keys, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        estimates = np.bincount(places, savings) - costs[firsts]
        usages = [group.cover.state.usages.copy() for group in self.groups]
        promising, work = np.flatnonzero(estimates > 0), self._work()
        for union in promising[np.argsort(-estimates[promising].round(6), kind="stable")].tolist():
            key, owner, pair = int(keys[union]), owners[firsts[union]], halves[firsts[union]]
            cover = self.groups[owner].cover
            if are_current(usages[owner][pair], cover.state.usages[pair], work):
                yield key, tuple(sorted(cover.slots.take(pair).values.tolist()))

    def _improve(self, itemset: Itemset) -> bool:
        """Place an itemset if that saves bits, and then look again at those that lose by it."""
        queue: set[Itemset] = set()
        is_kept = self._move(itemset, queue)
        while queue:
            least = min(queue, key=lambda each: (sum(g.usage(each) for g in self.groups), each))
            queue.remove(least)
            self._move(least, queue)
        return is_kept

    def _move(self, itemset: Itemset, queue: set[Itemset]) -> bool:
        """Drop an itemset from a scope, or put it in one, in place of any wider or narrower."""
        old = self.placed.get(itemset, frozenset())
        savings = [group.saving(itemset) for group in self.groups]

        def saving(new: frozenset[Scope]) -> float:
            saved = (len(old) - len(new)) * self._spelling(itemset)
            for scope in old ^ new:
                size = self._sizes[scope] + 1
                saved += _bits_of(size) - _bits_of(size + 1 - 2 * (scope in old))
            return saved + sum(savings[group] for group in sorted(_toggled(old, new)))

        options = [old - {scope} for scope in self._sizes if scope in old]
        for scope in self._sizes:
            options.append(frozenset(s for s in old if not (s < scope or s > scope)) | {scope})
        if saving(new := max(options, key=saving)) < TOLERANCE:
            return False
        queue.update(self.place(itemset, new))
        return True

    def _spelling(self, itemset: Itemset) -> float:
        return _bits_of(len(itemset)) + float(self._standard[list(itemset)].sum())
