"""The tests that finish a kind's definition. Each gives a mask of the patterns to keep."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from patmine.contrast.engine.closure import are_relevant
from patmine.contrast.hunt import Hunt
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts, covers
from patmine.itemsets.result import Itemsets
from patmine.itemsets.subsets import as_baskets
from patmine.measures.parser import condition, parse
from patmine.patterns.origin import Origin

_SETS_AT_ONCE = 1 << 12
_CLOSURES_AT_ONCE = 1 << 8


def with_no_winning_subset(hunt: Hunt, found: Contrasts) -> Array:
    """No subset of one item less meets the predicate."""
    sets, (rest, owners) = (
        found.parts["pattern"],
        hunt.counter.subsets(found.parts["pattern"], hunt.aim.target),
    )
    return _none(sets, _wins(hunt, rest) & (sets.lengths[owners] > 1))


def widest(hunt: Hunt, found: Contrasts) -> Array:
    """No value can be added: no condition can go, and no cut can move outwards."""
    sets, items = found.parts["pattern"], found.vocabulary.conditions
    wider = np.full(len(items), -1)
    cuts = [code for code, (c,) in enumerate(items) if c.operator in ("<", ">=")]
    cuts.sort(
        key=lambda code: (items[code][0].column, items[code][0].operator, items[code][0].value)
    )
    for low, high in pairwise(cuts):
        first, second = items[low][0], items[high][0]
        if (first.column, first.operator) == (second.column, second.operator):
            wider[low if first.operator == "<" else high] = high if first.operator == "<" else low
    entries = np.flatnonzero(wider[sets.values] >= 0)
    owners = sets.owners[entries]
    widened = sets.take(owners)
    widened.values[widened.offsets[:-1] + entries - sets.offsets[owners]] = wider[
        sets.values[entries]
    ]
    is_kept = with_no_winning_subset(hunt, found)
    is_kept[owners[_wins(hunt, hunt.counter.rows.tally(hunt.aim.target, widened))]] = False
    return is_kept


def generators(hunt: Hunt, found: Contrasts) -> Array:
    """Every subset has more rows."""
    rest, owners = hunt.counter.subsets(found.parts["pattern"], hunt.aim.target)
    return _none(found.parts["pattern"], rest["a"] + rest["b"] == found.counts["count"][owners])


def relevant(hunt: Hunt, found: Contrasts) -> Array:
    """No pattern has all its rows of the class and none but its others, besides its equals."""
    sets, is_kept = found.parts["pattern"], np.zeros(len(found), bool)
    free = np.flatnonzero(generators(hunt, found))
    for piece in _in_time(hunt, len(free), _CLOSURES_AT_ONCE):
        is_kept[free[piece]] = are_relevant(hunt.counter.rows, hunt.aim, sets.take(free[piece]))
    return is_kept


def passing_in_context(hunt: Hunt, found: Contrasts) -> Array:
    """The pattern meets a condition as an itemset of a third data set."""
    context: Baskets = hunt.parameters["context"]
    counts = cover_counts(
        context, context.recoded(found.parts["pattern"], found.vocabulary), _aside(hunt)
    )
    there = Itemsets(
        found.parts, {"count": counts}, found.vocabulary, Origin({}, len(context)), (), context
    )
    text = hunt.parameters["context_where"]
    return there.value_of(condition(parse(text, "`context_where=`", there.fact_names)))


def minimal(hunt: Hunt, found: Contrasts) -> Array:
    """No other candidate is a subset."""
    return _best_of_subsets(hunt, found, np.zeros(len(found))) < 0


def maximal(hunt: Hunt, found: Contrasts) -> Array:
    """No other candidate is a superset."""
    sets = found.parts["pattern"]
    baskets, is_alone = as_baskets(sets, found.vocabulary), np.zeros(len(sets), bool)
    for piece in _in_time(hunt, len(sets)):
        is_alone[piece] = cover_counts(baskets, sets.take(piece), _aside(hunt)) == 1
    return is_alone


def chi(hunt: Hunt, found: Contrasts) -> Array:
    """No subset grows as much, and each item changes the two counts significantly."""
    sets, growth = found.parts["pattern"], found.column("growth_rate")
    rest, owners = hunt.counter.subsets(sets, hunt.aim.target)
    a, b = (1.0 * found.counts[name][owners] for name in ("count_target", "count_other"))
    c, d = rest["a"], rest["b"]
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    statistic = (a + b + c + d) * (a * d - b * c) ** 2 / np.maximum(margins, 1)
    is_weak = (statistic < hunt.parameters["min_chi_squared"]) & (sets.lengths[owners] > 1)
    is_kept: Array = _none(sets, is_weak) & (_best_of_subsets(hunt, found, growth) < growth)
    return is_kept


def _wins(hunt: Hunt, entries: Any) -> Array:
    assert hunt.aim.most_other is not None
    wins: Array = entries["b"] <= hunt.aim.most_other[entries["a"]]
    return wins


def _none(sets: Ragged, by_item: Array) -> Array:
    has_none: Array = sets.with_values(by_item).sums() == 0
    return has_none


def _best_of_subsets(hunt: Hunt, found: Contrasts, values: Array) -> Array:
    """For each pattern, return the greatest value of its proper subsets among them, or -1."""
    sets, best = found.parts["pattern"], np.full(len(found), -1.0)
    baskets = as_baskets(sets, found.vocabulary)
    for piece in _in_time(hunt, len(sets)):
        supersets = covers(baskets, sets.take(piece), _aside(hunt))
        owners = piece.start + supersets.owners
        is_proper = supersets.values != owners
        np.maximum.at(best, supersets.values[is_proper], values[owners[is_proper]])
    return best


def _in_time(hunt: Hunt, count: int, step: int = _SETS_AT_ONCE) -> Iterator[slice]:
    """Divide so many patterns into pieces, and yield those for which there is time."""
    for start in range(0, count, step):
        if not hunt.run.may_go_on():
            return
        yield slice(start, start + step)


def _aside(hunt: Hunt) -> Run:
    """Return a run for a step whose memory is soon given back."""
    run = hunt.run
    return Run(run.threads, max_memory=run.max_memory, progress=False, advice=run.advice)
