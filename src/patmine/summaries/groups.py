"""What several data sets share, and what is particular to each: after DiffNorm.

A pattern belongs to one or more *scopes*, each a set of the groups. A group's rows are covered by
the patterns of the scopes that it is in, and are sent in the prequential code.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import InputError, OptionError, near_matches, quoted
from patmine.core.options import several
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.columns import LayoutInDoubt
from patmine.io.table import read_table
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.measures.expression import Fact
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.code_table import CodeTable, in_words, integer_bits, sized
from patmine.summaries.cover import Cover, standard_bits
from patmine.summaries.covering import CODES
from patmine.summaries.pairs import PairCounter
from patmine.summaries.result import Assessment, Summary, ragged_of
from patmine.summaries.unions import keep_improving

Itemset = tuple[int, ...]
Scope = frozenset[int]
NORM = "(all)"
_MOST_GROUPS = 100
_bits_of = cache(lambda number: float(integer_bits(number)))
_WHY_EMPTY = "needs a set of items that saves bits"


class GroupSummary(Summary):
    """Patterns with the `scope` that each describes, and its usage in each group."""

    name = "group-summary"
    fact_names = ITEMSET_FACTS | {"usage"}
    ranking = ("usage",)

    def scoped(self, names: list[str], scopes: list[int], assessment: Assessment) -> GroupSummary:
        """Give each pattern its scope and its usages: a step in building a result."""
        counts = self.counts | {"scope": np.array(scopes, np.int64)}
        found = replace(self, counts=counts, origin=replace(self.origin, labels={"scope": names}))
        return found.with_facts_of(assessment).sort()


def side_by_side(tables: list[CodeTable], names: list[str], baskets: Baskets) -> GroupSummary:
    """Put the patterns of each group's own code table in one result."""
    tables = [table.filter("size > 1") for table in tables]
    sets = Ragged.concatenate([table.parts["pattern"] for table in tables])
    query = {"method": tables[0].query["method"]}
    found = GroupSummary.of(sets, baskets, query, Run(progress=False), _WHY_EMPTY)
    usages = np.concatenate([table.column("usage") for table in tables])
    scopes = [scope for scope, table in enumerate(tables) for _ in range(len(table))]
    return found.scoped(names, scopes, Assessment({"usage": usages}, {}, []))


class _Group:
    """One data set, with the patterns that cover it."""

    def __init__(self, baskets: Baskets, n_items: int, run: Run) -> None:
        self.cover, self._n_items = Cover(baskets), n_items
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
        halves = np.column_stack([left, right])
        usages = self.cover.state.usages[halves.T]
        saved = _worth(together) + (_worth(usages - together) - _worth(usages)).sum(axis=0)
        saved += self._shared(0, 0) - self._shared(-together, 1)
        halves, spelt = halves[saved > 0], np.bincount(slots.owners, standard[slots.values])
        return self.cover.keys()[halves].sum(1), saved[saved > 0], spelt[halves].sum(1), halves

    def _shared(self, more_codes: Any, more_patterns: int) -> Any:
        from scipy.special import gammaln

        half = max(self._n_items + len(self.slots) + more_patterns, 1) / 2
        codes = self.cover.state.scalars[CODES] + more_codes
        return (gammaln(codes + half) - gammaln(half)) / math.log(2)


def _worth(usages: Array) -> Array:
    from scipy.special import gammaln

    bits: Array = (gammaln(usages + 0.5) - gammaln(0.5)) / math.log(2)
    return bits


class _Model:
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

    def search(self, run: Run) -> None:
        """Keep unions while one saves bits."""

        def work() -> int:
            return sum(group.counter.work for group in self.groups)

        list(keep_improving(self._candidates, self._improve, work, run))

    def _candidates(self) -> Iterator[tuple[int, Itemset]]:
        """Yield the unions that should save bits, the best first, unless a half has changed."""
        parts = [group.unions(self._standard) for group in self.groups]
        keys, savings, costs, halves = (np.concatenate(own) for own in zip(*parts, strict=True))
        owners = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
        keys, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        estimates = np.bincount(places, savings) - costs[firsts]
        usages = [group.cover.state.usages.copy() for group in self.groups]
        promising = np.flatnonzero(estimates > 0)
        for union in promising[np.argsort(-estimates[promising].round(6), kind="stable")].tolist():
            key, owner, pair = int(keys[union]), owners[firsts[union]], halves[firsts[union]]
            cover = self.groups[owner].cover
            if (cover.state.usages[pair] == usages[owner][pair]).all():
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

        def toggled(new: frozenset[Scope]) -> Scope:
            return frozenset().union(*old) ^ frozenset().union(*new)

        def saving(new: frozenset[Scope]) -> float:
            saved = (len(old) - len(new)) * self._spelling(itemset)
            for scope in old ^ new:
                size = self._sizes[scope] + 1
                saved += _bits_of(size) - _bits_of(size + 1 - 2 * (scope in old))
            return saved + sum(savings[group] for group in sorted(toggled(new)))

        options = [old - {scope} for scope in self._sizes if scope in old]
        for scope in self._sizes:
            options.append(frozenset(s for s in old if not (s < scope or s > scope)) | {scope})
        if saving(new := max(options, key=saving)) < TOLERANCE:
            return False
        for group in (self.groups[place] for place in toggled(new)):
            group.saving(itemset, commits=True)
            queue.update(group.fallen())
        for scope in old ^ new:
            self._sizes[scope] += 1 - 2 * (scope in old)
        self.placed[itemset] = new
        return True

    def _spelling(self, itemset: Itemset) -> float:
        return _bits_of(len(itemset)) + float(self._standard[list(itemset)].sum())


def summarize_groups(
    data: Any,
    *,
    target: Any = None,
    scopes: Iterable[Iterable[Any]] = (),
    max_memory: int | str | None = None,
    time_limit: float | None = None,
) -> GroupSummary:
    """Find the patterns that describe all of several data sets, and those that describe one.

    Parameters
    ----------
    data
        A mapping from names to baskets or to tables. Or one data set, with a class for each row.
    target
        The column of those classes, or the classes themselves, unless the baskets have them.
    scopes
        Sets of names that may share patterns, besides each alone and all together.
    max_memory, time_limit
        As for `summarize`.

    Examples
    --------
    >>> north, south = [[1, 2, 3], [4, 5], [6], [7]], [[1, 2, 3], [4], [5], [6, 7]]
    >>> shops = {"north": north * 20, "south": south * 20}
    >>> [(row["pattern"], row["scope"]) for row in summarize_groups(shops)]
    [([1, 2, 3], '(all)'), ([4, 5], 'north'), ([6, 7], 'south')]
    """
    baskets = _with_groups(data, target)
    assert baskets.classes is not None
    names = baskets.classes.unique().sort().cast(pl.String).to_list()
    if not 2 <= len(names) <= _MOST_GROUPS:
        raise InputError(f"This compares 2 to {_MOST_GROUPS} groups with rows, not {len(names):,}.")
    run = Run(max_memory=max_memory, time_limit=time_limit, advice="Leave out the rarest items.")
    labels = _labelled(scopes, names)
    model = _Model(baskets, baskets.classes.rank("dense").to_numpy() - 1, [*labels], run)
    baseline = sum(model.bits())
    model.search(run)
    rows = [(s, each) for s in labels for each, own in model.placed.items() if s in own]
    sets = ragged_of([int32s(each) for _, each in rows])
    found = GroupSummary.of(sets, baskets, {"method": "diffnorm"}, run, _WHY_EMPTY)
    usages = {
        Fact("usage", name).label: np.array([group.usage(i) * (g in s) for s, i in rows], np.int64)
        for g, (name, group) in enumerate(zip(names, model.groups, strict=True))
    }
    figures = sized(*model.bits(), baseline)
    facts = {"usage": np.sum([*usages.values()], axis=0)} | usages
    places = [[*labels].index(scope) for scope, _ in rows]
    return found.scoped([*labels.values()], places, Assessment(facts, figures, [in_words(figures)]))


def _labelled(scopes: Iterable[Iterable[Any]], names: list[str]) -> dict[Scope, str]:
    """Name each scope. The first has all the groups."""
    labels = {frozenset(range(len(names))): NORM}
    for scope in [*names, *scopes]:
        members = {str(name) for name in several(scope)}
        for unknown in sorted(members - {*names}):
            hint = near_matches(unknown, names)
            raise OptionError(f"`scopes=` names {quoted(unknown)}, which is no group. {hint}")
        if places := sorted(map(names.index, members)):
            label = " + ".join(names[place] for place in places)
            labels.setdefault(frozenset(places), label + "'" * (label in labels.values()))
    return labels


def _with_groups(data: Any, target: Any) -> Baskets:
    if target is not None or not isinstance(data, Mapping) or not data:
        try:
            baskets = read_baskets(data, target=target)
        except LayoutInDoubt:
            baskets = read_baskets(read_table(data), target=target)
        if baskets.classes is None:
            raise OptionError("Give a mapping from names to data sets, or a `target=`.")
        return baskets
    parts = [read_baskets(part) for part in data.values()]
    names = np.repeat([str(name) for name in data], [*map(len, parts)]).tolist()
    if any(part.vocabulary.are_conditions for part in parts):
        # The cuts of a column must be the same in all.
        if any(isinstance(part, Baskets) for part in data.values()):
            raise OptionError("Give tables as `read_table` returns them, so that they share cuts.")
        tables = [part if isinstance(part, Table) else read_table(part) for part in data.values()]
        return read_baskets(Table.stacked(tables), target=names)
    kind = pl.String if any(part.vocabulary.is_text for part in parts) else pl.Int64
    lists = pl.concat(part.to_polars()["items"].cast(pl.List(kind)) for part in parts)
    return read_baskets(lists, target=names)
