"""`summarize_groups`: what several data sets share, and what is particular to each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import InputError, OptionError, listed, near_matches, quoted
from patmine.core.options import several
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.data.vocabulary import UNKNOWN
from patmine.io.baskets import read_baskets
from patmine.io.columns import LayoutInDoubt
from patmine.io.table import read_like, read_table
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.measures.expression import Fact
from patmine.summaries.code_table import CodeTable, in_words, sized
from patmine.summaries.diffnorm import Itemset, Model, Scope
from patmine.summaries.result import Assessment, Summary, ragged_of

NORM = "(all)"
_MOST_GROUPS = 100
_WHY_EMPTY = "needs a set of items that saves bits"


class GroupSummary(Summary):
    """Patterns with the `scope` that each describes, and its usage in each group."""

    name = "group-summary"
    fact_names = ITEMSET_FACTS | {"usage"}
    ranking = ("usage",)

    def scoped(self, names: list[str], scopes: list[int]) -> GroupSummary:
        """Give each pattern its scope: a step in building a result."""
        counts = self.counts | {"scope": np.array(scopes, np.int64)}
        return replace(self, counts=counts, origin=replace(self.origin, labels={"scope": names}))

    def _read(self, data: Any) -> Baskets:
        """Read rows with their groups, if those are the keys or are in the target column."""
        names, target = self.query.get("groups", []), self.query.get("target")
        is_by_name = (
            isinstance(data, Mapping) and target not in data and {*map(str, data)} & {*names}
        )
        if isinstance(data, Baskets) or not self.vocabulary.are_conditions:
            return _with_groups(data, None) if is_by_name else super()._read(data)
        classes: pl.Series | None
        if is_by_name:
            tables = [read_like(part, self.vocabulary) for part in data.values()]
            table, classes = Table.stacked(tables), pl.Series(_names_of_rows(data, tables))
        else:
            table = read_like(data, self.vocabulary)
            classes = table.column(target) if target in table.columns else None
        return replace(table.as_baskets(self.vocabulary), classes=classes)

    def _assess(self, data: Baskets) -> Assessment:
        names = self.query.get("groups")
        if not names or data.classes is None or "scope" not in self.counts:
            return super()._assess(data)
        scopes = [*_labelled(self.query.get("scopes", ()), names)]
        model = Model(data, _places_in(names, data.classes), scopes, Run(progress=False))
        baseline, codes = sum(model.bits()), self._codes_in(data, "pattern")
        itemsets = (tuple(sorted(items)) for items in codes.to_series().to_list())
        rows = [*zip((scopes[place] for place in self.counts["scope"]), itemsets, strict=True)]
        for scope, itemset in rows:
            if UNKNOWN not in itemset and data.item_counts[list(itemset)].all():
                model.place(itemset, model.placed.get(itemset, frozenset()) | {scope})
        return _assessment(model, names, rows, baseline)


def _assessment(
    model: Model, names: list[str], rows: list[tuple[Scope, Itemset]], baseline: float
) -> Assessment:
    usages = {
        Fact("usage", name).label: np.array([group.usage(i) * (g in s) for s, i in rows], np.int64)
        for g, (name, group) in enumerate(zip(names, model.groups, strict=True))
    }
    figures = sized(*model.bits(), baseline)
    facts = {"usage": np.sum([*usages.values()], axis=0)} | usages
    return Assessment(facts, figures, [in_words(figures)])


def _places_in(names: list[str], classes: pl.Series) -> Array:
    """Return the position among `names` of each row's group."""
    texts = classes.cast(pl.String)
    places = texts.replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
    for unknown in texts.filter(places < 0).head(1):
        raise InputError(f"Rows are of {quoted(unknown)}, but the groups are {listed(names)}.")
    return places.to_numpy()


def side_by_side(tables: list[CodeTable], names: list[str], baskets: Baskets) -> GroupSummary:
    """Put the patterns of each group's own code table in one result."""
    tables = [table.filter("size > 1") for table in tables]
    sets = Ragged.concatenate([table.parts["pattern"] for table in tables])
    query = {"method": tables[0].query["method"]}
    found = GroupSummary.of(sets, baskets, query, Run(progress=False), _WHY_EMPTY)
    usages = np.concatenate([table.column("usage") for table in tables])
    scopes = [scope for scope, table in enumerate(tables) for _ in range(len(table))]
    return found.scoped(names, scopes).with_facts_of(Assessment({"usage": usages}, {}, [])).sort()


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
    model = Model(baskets, _places_in(names, baskets.classes), [*labels], run)
    baseline = sum(model.bits())
    model.search(run)
    rows = [(s, each) for s in labels for each, own in model.placed.items() if s in own]
    sets = ragged_of([int32s(each) for _, each in rows])
    query: dict[str, Any] = {"method": "diffnorm", "groups": names}
    if wider := [[names[group] for group in sorted(s)] for s in labels if 1 < len(s) < len(names)]:
        query["scopes"] = wider
    if isinstance(target, str):
        query["target"] = target
    found = GroupSummary.of(sets, baskets, query, run, _WHY_EMPTY)
    found = found.scoped([*labels.values()], [[*labels].index(scope) for scope, _ in rows])
    return found.with_facts_of(_assessment(model, names, rows, baseline)).sort()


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
        baskets = _as_baskets(data, target)
        if baskets.classes is None:
            raise OptionError("Give a mapping from names to data sets, or a `target=`.")
        return baskets
    parts = [*map(_as_baskets, data.values())]
    names = _names_of_rows(data, parts)
    if any(part.vocabulary.are_conditions for part in parts):
        # The cuts of a column must be the same in all.
        if any(isinstance(part, Baskets) for part in data.values()):
            raise OptionError("Give tables as `read_table` returns them, so that they share cuts.")
        tables = [part if isinstance(part, Table) else read_table(part) for part in data.values()]
        return read_baskets(Table.stacked(tables), target=names)
    kind = pl.String if any(part.vocabulary.is_text for part in parts) else pl.Int64
    lists = pl.concat(part.to_polars()["items"].cast(pl.List(kind)) for part in parts)
    return read_baskets(lists, target=names)


def _as_baskets(data: Any, target: Any = None) -> Baskets:
    try:
        return read_baskets(data, target=target)
    except LayoutInDoubt:
        return read_baskets(read_table(data), target=target)


def _names_of_rows(names: Iterable[Any], parts: Iterable[Sized]) -> list[str]:
    return [str(name) for name, part in zip(names, parts, strict=True) for _ in range(len(part))]
