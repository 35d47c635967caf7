"""Hiding itemsets and rules by deleting few items (after Atallah et al. 1999)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, TooManyPatterns, counted
from patmine.core.options import fraction, least_count, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts, covers
from patmine.io.baskets import read_baskets
from patmine.itemsets.mine import mine_itemsets
from patmine.itemsets.subsets import as_baskets
from patmine.patterns.base import Patterns
from patmine.privacy.deletions import fewest_deletions
from patmine.privacy.release import Release
from patmine.privacy.sets import named_rules, named_sets
from patmine.rules.mine import mine_rules

_MEMORY_FOR_EFFECTS = "500MB"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sanitized(Release):
    """Baskets in which some patterns are hidden. A file has a line for each item of each basket.

    Attributes
    ----------
    lost, ghosts
        The other patterns that no longer pass, and those that pass only now. They are None if there
        were too many patterns to list. They show what was hidden, so do not pass them on.
    """

    baskets: Baskets
    lost: Patterns | None
    ghosts: Patterns | None

    @property
    def _flat(self) -> pl.DataFrame:
        # An empty basket keeps a line, or every support would rise.
        lines = self.frame.explode("items", empty_as_null=True)
        keys = lines[:, 0].struct.unnest() if lines.dtypes[0] == pl.Struct else [lines[:, 0]]
        columns = [key.rename("basket") if self.baskets.keys is None else key for key in keys]
        name = "item" + "_" * any(key.name == "item" for key in columns)
        return pl.DataFrame([*columns, lines["items"].rename(name)])


@with_keywords()
def hide_itemsets(
    data: Any,
    itemsets: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    max_size: int | None = None,
) -> Sanitized:
    """Delete as few items as it can from the baskets, until some itemsets are not frequent.

    Mining at this threshold or above then finds none of them, nor a superset. Mining at a lower one
    does, and a count just under the threshold can arouse suspicion. It protects no person.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` takes.
    itemsets
        Those to hide: a result, lists of items, or texts like "tea, jam".
    max_size
        The most items in the patterns whose loss is reported.

    Examples
    --------
    >>> hidden = hide_itemsets([["tea", "jam"]] * 3 + [["tea"]], ["tea, jam"], min_count=3)
    >>> hidden.figures["cells_changed"], hidden.figures["hiding_failures"]
    (1, 0)
    """
    baskets = _read(data)
    sets = named_sets(itemsets, baskets.vocabulary, "itemsets")
    least = least_count(min_support, min_count, len(baskets))

    def excess(now: Baskets) -> tuple[Array, Ragged]:
        return _counts(now, sets) - least + 1, sets

    mine = partial(mine_itemsets, min_count=least, max_size=max_size)
    return _hidden(baskets, sets, excess, mine, f"count >= {least}")


@with_keywords()
def hide_rules(
    data: Any,
    rules: Any,
    *,
    min_confidence: float,
    min_support: float | None = None,
    min_count: int | None = None,
    max_size: int | None = None,
) -> Sanitized:
    """Delete few items from the baskets, until some rules lack the support or the confidence.

    Mining at these thresholds or above then finds none of them. Mining at lower ones does, and a
    rule with more items may still pass. It protects no person.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` takes.
    rules
        Those to hide: a result, pairs of sides, or texts like "tea, jam -> bread".
    min_confidence
        The confidence that a rule must stay under, unless its support is too low.
    max_size
        The most items in the rules whose loss or appearance is reported.
    """
    baskets = _read(data)
    left, right = named_rules(rules, baskets.vocabulary)
    sets = Ragged.side_by_side([left, right]).rising()
    least = least_count(min_support, min_count, len(baskets))
    bar = fraction("min_confidence", min_confidence, allow_zero=False)

    def excess(now: Baskets) -> tuple[Array, Ragged]:
        # Taking an item of the antecedent would not lower the confidence as much.
        confident = np.array([least_count(bar, None, int(n)) for n in _counts(now, left)])
        either = Ragged.concatenate([sets, right])
        may_go = either.take(np.arange(len(sets)) + len(sets) * (confident > least))
        return _counts(now, sets) - np.maximum(confident, least) + 1, may_go

    most = max(int(right.lengths.max()), 1)
    mine = partial(
        mine_rules, min_count=least, min_confidence=bar, max_size=max_size, max_consequent=most
    )
    return _hidden(baskets, sets, excess, mine, f"count >= {least} and confidence >= {bar!r}")


def _read(data: Any) -> Baskets:
    baskets = read_baskets(data)
    if baskets.vocabulary.are_conditions:
        raise OptionError("Items are deleted from baskets, and this is a table.")
    return replace(baskets, utilities=None, notes=())


def _counts(baskets: Baskets, sets: Ragged) -> Array:
    return cover_counts(baskets, sets, Run(progress=False))


def _hidden(
    before: Baskets,
    sets: Ragged,
    excess: Callable[[Baskets], tuple[Array, Ragged]],
    mine: Callable[..., Patterns],
    passing: str,
) -> Sanitized:
    """Delete until no set is in too many rows. `excess` also lists the items that may go."""
    after, rounds = before, []
    # Hiding one rule can raise the confidence of another.
    while (over := excess(after))[0].max() > 0:
        after, is_fewest = fewest_deletions(after, sets, *over)
        rounds.append(is_fewest and over[1] is sets)
    changed = before.rows.lengths - after.rows.lengths
    figures: dict[str, float] = {"hiding_failures": int((excess(after)[0] > 0).sum())}
    figures |= {"cells_changed": int(changed.sum()), "rows_changed": int(np.count_nonzero(changed))}
    notes = [
        f"Deleted {counted(int(changed.sum()), 'item')} from "
        f"{counted(int(figures['rows_changed']), 'basket')}"
        f"{', the fewest that will do' * (rounds == [True])}. "
        f"Hiding failures: {figures['hiding_failures']}."
    ]
    try:
        lost, ghosts = (
            _only_in(mine(one, max_memory=_MEMORY_FOR_EFFECTS), other, passing)
            for one, other in ((before, after), (after, before))
        )
        held = as_baskets(Ragged.side_by_side([*lost.parts.values()]).rising(), before.vocabulary)
        lost = lost[np.setdiff1d(np.arange(len(lost)), covers(held, sets, Run()).values)]
        figures |= {"lost_patterns": len(lost), "ghost_patterns": len(ghosts)}
        notes.append(
            f"Side effects: {counted(len(lost), 'other pattern')} lost, {len(ghosts):,} new."
        )
    except TooManyPatterns:
        lost = ghosts = None  # type: ignore[assignment]
        notes.append("There are too many patterns to list the side effects. Set `max_size=`.")
    frame = after.to_polars()
    if before.vocabulary.is_text:
        frame = frame.cast({"items": pl.List(pl.String)})
    return Sanitized(frame, tuple(notes), figures, baskets=after, lost=lost, ghosts=ghosts)


def _only_in(found: Patterns, other: Baskets, passing: str) -> Patterns:
    return found[np.flatnonzero(found.evaluate(other).column(f"if({passing}, 0, 1)"))]
