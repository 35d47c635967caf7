"""Frequent itemsets over a taxonomy."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from patmine.core.options import takes_keywords_of
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.io.baskets import read_baskets
from patmine.io.taxonomy import with_taxonomy
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.query.items import Items
from patmine.query.question import Question
from patmine.rules.bounds import program_of
from patmine.rules.levels import Levels, Thresholds
from patmine.rules.query import RuleQuery
from patmine.rules.sources import passing
from patmine.rules.task import Found, Search, plan_of

_ADVICE = 'Raise `min_support=`, lower `max_size=`, or set `levels="same"`.'


def plan_multilevel(
    data: Any,
    *,
    taxonomy: Any,
    min_support: float | None = None,
    min_count: int | None = None,
    levels: Literal["cross", "same"] = "cross",
    min_supports: Thresholds | None = None,
    min_counts: Thresholds | None = None,
    frequent_parents: bool = False,
    min_size: int = 1,
    max_size: int | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> tuple[Itemsets, RuleQuery, Levels, Run]:
    """Check a query for itemsets over a taxonomy. The result has each item alone.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` understands with no options.
    """
    baskets, remarks = with_taxonomy(read_baskets(data), taxonomy)
    hierarchy = Levels.parse(
        baskets, min_support, min_count, levels, min_supports, min_counts, frequent_parents
    )
    sets = ItemsetQuery.parse(
        baskets,
        min_count=hierarchy.least_count,
        min_size=min_size or 1,
        max_size=max_size,
        must_contain=must_contain,
        only=only,
        exclude=exclude,
    )
    query = RuleQuery.parse(
        baskets, replace(sets, allowed=sets.allowed & hierarchy.allowed), hierarchy.mixing
    )
    vocabulary, codes = baskets.vocabulary, np.arange(len(baskets.vocabulary) + 1)
    singles = Itemsets(
        parts={"pattern": Ragged(codes, codes[:-1].astype(vocabulary.code_type))},
        counts={"count": baskets.item_counts},
        vocabulary=vocabulary,
        origin=Origin(sets.keywords | hierarchy.keywords, len(baskets), remarks=remarks),
        measures=("count", "support"),
        data=baskets,
    )
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    return singles, query, hierarchy, run


@takes_keywords_of(plan_multilevel)
def mine_multilevel(job: tuple[Itemsets, RuleQuery, Levels, Run]) -> Itemsets:
    """Find the frequent sets of items and of their groups. None holds an item and its ancestor.

    Examples
    --------
    >>> groups = {"tea": "drink", "cola": "drink"}
    >>> found = mine_multilevel([["tea", "jam"], ["cola", "jam"]], taxonomy=groups, min_count=2)
    >>> [row["pattern"] for row in found]
    [['drink'], ['jam'], ['drink', 'jam']]
    """
    singles, query, hierarchy, run = job
    baskets, code_type = singles.data, singles.vocabulary.code_type

    def frequent(batch: Itemsets) -> Itemsets:
        return batch.take(np.flatnonzero(hierarchy.are_frequent(batch)))

    def joined(found: Found) -> Itemsets:
        sets = Ragged.side_by_side(found[:2]).rising()
        parts = {"pattern": sets.with_values(sets.values.astype(code_type))}
        return frequent(replace(singles, parts=parts, counts={"count": found.counts.astype(int)}))

    def keep(batch: Itemsets | None) -> int | None:
        if batch is not None:
            run.keep(len(batch), 3 * batch.nbytes)
        return None if batch is None else batch.nbytes

    program, no_rivals = program_of(Question.parse(frozenset()), len(baskets)), np.empty((0, 0))
    plan = plan_of(baskets, query, program, None)._replace(is_unsplit=True)
    longer = run.results(Search(plan, program, lambda: no_rivals, joined, run), keep)
    found = Itemsets.concatenate(
        [frequent(passing(singles, query.itemsets)), *filter(None, longer)]
    )
    return finished(found, run, lambda: query.itemsets.why_empty(baskets))
