"""The public itemset miners."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.core.arrays import Int64s
from patmine.core.catalogue import algorithm_for
from patmine.core.errors import TimeLimitReached
from patmine.core.options import takes_keywords_of
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.io.baskets import read_baskets
from patmine.itemsets.engine.expansion import Block, expand, tally
from patmine.itemsets.generators import keep_generators
from patmine.itemsets.query import Items, ItemsetQuery, Kind
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin
from patmine.patterns.stream import PatternStream, check_streamable, finished

_STREAMED_UNCOUNTED = 200_000
_BYTES_A_SET = 24  # its offset, count and support


@dataclass(frozen=True)
class ItemsetJob:
    """A checked query on some baskets, which can be listed, streamed or counted."""

    baskets: Baskets
    query: ItemsetQuery
    run: Run
    algorithm: Any

    def collect(self, time_share: float = 1.0) -> Itemsets:
        """List the itemsets in the order of the search."""
        if self.query.kind != "generator":
            return self._result(*self._list(self.query, time_share))
        with_subsets = replace(self.query, min_size=max(self.query.min_size - 1, 0))
        candidates = self._list(with_subsets, time_share / 2)
        return self._result(*keep_generators(*candidates, self.baskets, self.query, self.run))

    def batches(self) -> Iterator[Itemsets]:
        """Yield one or more batches of the itemsets, holding few at a time."""
        if self.query.kind == "generator":
            yield self.collect()
            return
        search = self.algorithm(self.baskets, self.query, self.run, listing=True)
        # Counting frequent sets is far faster than writing them, so it can refuse a huge answer.
        may_count = self.query.kind == "frequent" and self.run.time_limit is None
        for block in self.run.results(search, lambda block: block.nbytes, paced=True):
            if may_count and self.run.found > _STREAMED_UNCOUNTED:
                self.count(lambda total: check_streamable(total, self.run))
                may_count = False
            yield self._result(*expand([block], search.goal, self._code_type, self.run))

    def count(self, check: Callable[[int], None] = lambda _: None) -> int:
        """Count the itemsets. `check` sees the total as it grows."""
        if self.query.kind == "generator":
            return len(self.collect())
        search = self.algorithm(self.baskets, self.query, self.run, listing=False)
        total = 0

        def add(block: Block) -> None:
            nonlocal total
            self.run.found = total = total + tally(block, search.goal)
            check(total)

        list(self.run.results(search, add))
        return total

    def why_empty(self) -> str:
        """Explain a search that found nothing."""
        return self.query.why_empty(self.baskets)

    @property
    def _code_type(self) -> type:
        return self.baskets.vocabulary.code_type

    def _list(self, query: ItemsetQuery, time_share: float) -> tuple[Ragged, Int64s]:
        search = self.algorithm(self.baskets, query, self.run, listing=True)
        item_bytes = np.dtype(self._code_type).itemsize
        item_bytes += self.baskets.vocabulary.decoded_item_bytes

        def keep(block: Block) -> int:
            size = block.sets * _BYTES_A_SET + block.volume * item_bytes
            self.run.keep(block.sets, size + block.nbytes)
            return block.nbytes

        blocks = list(self.run.results(search, keep, time_share=time_share))
        self.run.hold(-sum(block.nbytes for block in blocks))
        return expand(blocks, search.goal, self._code_type, self.run)

    def _result(self, itemsets: Ragged, counts: Int64s) -> Itemsets:
        return Itemsets(
            parts={"pattern": itemsets},
            counts={"count": counts},
            vocabulary=self.baskets.vocabulary,
            origin=Origin(self.query.keywords, len(self.baskets)),
            measures=("count", "support"),
            data=self.baskets,
        )


def plan_itemsets(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: Kind = "frequent",
    min_size: int = 1,
    max_size: int | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    algorithm: str = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> ItemsetJob:
    """Check a query for itemsets.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` understands with no options.
    kind
        All frequent sets; closed ones, which lose baskets when any item is added; maximal ones,
        which have no frequent superset; or generators, which gain baskets when any item is removed.
    """
    advice = "Raise `min_support=`, lower `max_size=`, or name items with `must_contain=`."
    if kind in ("frequent", "closed"):
        fewer = "closed" if kind == "frequent" else "maximal"
        advice += f' `kind="{fewer}"` says much the same in fewer sets.'
    if kind != "generator":
        advice += " `count_itemsets` gives their number."
    search = algorithm_for("itemsets", algorithm)
    baskets = read_baskets(data)
    query = ItemsetQuery.parse(
        baskets,
        kind=kind,
        min_support=min_support,
        min_count=min_count,
        min_size=min_size,
        max_size=max_size,
        must_contain=must_contain,
        only=only,
        exclude=exclude,
    )
    run = Run(threads, time_limit, max_memory, progress, advice)
    return ItemsetJob(baskets, query, run, search)


@takes_keywords_of(plan_itemsets)
def mine_itemsets(job: ItemsetJob) -> Itemsets:
    """Find the sets of items that many baskets hold.

    Limits on size and items filter the answer. They do not change which sets are closed or maximal.

    Examples
    --------
    >>> found = mine_itemsets([["tea", "jam"], ["tea"], ["jam", "tea"]], min_count=2, kind="closed")
    >>> [(row["pattern"], row["count"]) for row in found]
    [(['tea'], 3), (['jam', 'tea'], 2)]
    """
    if job.query.kind != "generator":
        job.run.advice += " `stream_itemsets` writes them to a file."
    return finished(job.collect(), job.run, job.why_empty)


@takes_keywords_of(plan_itemsets)
def stream_itemsets(job: ItemsetJob) -> PatternStream[Itemsets]:
    """Find the itemsets of `mine_itemsets` a batch at a time, to save or scan a large answer."""
    return PatternStream(job.batches(), job.run, job.why_empty)


@takes_keywords_of(plan_itemsets)
def count_itemsets(job: ItemsetJob) -> int:
    """Count the itemsets of `mine_itemsets`, however many, without listing them.

    Examples
    --------
    >>> count_itemsets([range(100), range(100)], min_count=2) == 2**100 - 1
    True
    """
    count = job.count()
    if job.run.stopped_by:
        raise TimeLimitReached(
            f"The count was stopped by `{job.run.stopped_by}=`. There are at least {count:,}."
        )
    return count
