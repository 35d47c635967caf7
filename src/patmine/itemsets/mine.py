"""The public itemset miners."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, cast, get_args

from patmine.core.catalogue import algorithm_for, first_kind
from patmine.core.errors import OptionError, TimeLimitReached, quoted
from patmine.core.options import choice, takes_keywords_of
from patmine.core.run import Run
from patmine.io.attributes import read_attributes
from patmine.io.baskets import read_baskets
from patmine.io.chunks import read_in_chunks
from patmine.itemsets.facts import ITEMSET_FACTS, Sources
from patmine.itemsets.filtered import FilteredJob, SourcedJob, job_for
from patmine.itemsets.guided import GuidedJob
from patmine.itemsets.job import ItemsetJob
from patmine.itemsets.kinds.version_space import version_space
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.result import Itemsets
from patmine.itemsets.settings import BELOW_THRESHOLD, LOCAL_KINDS, RARE_KINDS, Kind
from patmine.measures.expression import Fact
from patmine.measures.parser import parse
from patmine.patterns.stream import PatternStream, finished
from patmine.query.items import Items
from patmine.query.question import Preference, Question

_DEFAULT_TOP = 100


def plan_itemsets(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_utility: float | None = None,
    kind: Kind | Literal["auto"] = "auto",
    where: str | None = None,
    attributes: Any = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    with_ties: bool = False,
    skyline: str | Iterable[str] | None = None,
    delta: float | None = None,
    prefer: str | Preference | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    k: int | None = None,
    with_border: bool = False,
    preserve: str | Sequence[str] | None = None,
    tolerance: float | Sequence[float] | None = None,
    min_rare_support: float | None = None,
    min_rare_count: int | None = None,
    min_bond: float | None = None,
    beta: float | None = None,
    min_item_counts: Any = None,
    explain: bool = False,
    algorithm: str = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> ItemsetJob | GuidedJob:
    """Check a query for itemsets.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` understands with no options.
    min_utility
        The least that a set's items bring, over the baskets that hold them all.
    kind
        All frequent sets; closed ones, which lose baskets when any item is added; maximal ones,
        which have no frequent superset; generators, which gain baskets when any item is removed; or
        another condensed or rare kind. For a rare kind, the threshold is the count that is no
        longer rare. "auto" is the algorithm's own kind, or else frequent, but closed in the
        default answer.
    delta
        Widen the skyline to the patterns that no other beats by this share in every measure. With
        no skyline: the baskets that a delta-free set may be off by, or the share for a delta-cover.
    k
        The depth of the rules for k-free and non-derivable sets, or the rank for top-rank-maximal.
    with_border
        Add to free or essential sets the border that lets them answer for any itemset.
    preserve
        The measures for which sets are closed or generators: count, min(x), max(x) or sum(x).
    tolerance
        For each preserved measure, the change that does not make an item of a generator matter.
    min_rare_support
        The least share of the rows that hold a rare set.
    min_rare_count
        The least number of rows that hold a rare set. By default 1, and 0 for minimal-rare.
    min_bond
        For rare-correlated: the least share of the baskets with any of the items that have all.
    beta
        For multiple-supports: each item's threshold is this share of its count, or the query's if
        that is more.
    min_item_counts
        For multiple-supports: some items' own thresholds. A file or a frame with the columns "item"
        and "min_count". In Python, also a mapping.
    """
    if kind == "auto":
        kind = cast(Any, first_kind("itemsets", algorithm) or "auto")
    algorithm_for(
        "itemsets", algorithm, None if kind == "auto" else choice("kind", kind, get_args(Kind))
    )
    has_count = min_support is not None or min_count is not None
    if isinstance(skyline, Iterable) and not isinstance(skyline, str):
        skyline = list(skyline)
    is_default = (has_count, top, min_utility, skyline, prefer) == (False, "auto", None, None, None)
    is_default &= kind in ("auto", "maximal", *LOCAL_KINDS) and not with_border
    needs_count = kind in (*RARE_KINDS, "delta-cover") or with_border
    if top == "auto":
        top = _DEFAULT_TOP if is_default else None
    if kind == "auto":
        kind = "closed" if is_default else "frequent"
    if min_size is None:
        min_size = 2 if is_default and max_size not in (0, 1) else 1
    if by is None and skyline is prefer is None:
        by = "utility" if min_utility is not None else None if top is None else "count"
    has_own_delta = kind in ("delta-free", "delta-cover")
    question = Question.parse(
        ITEMSET_FACTS,
        where=where,
        top=top,
        by=by,
        with_ties=with_ties,
        skyline=skyline,
        delta=None if has_own_delta else delta,
        prefer=prefer,
    )
    if question.selects and (with_border or kind == "version-space"):
        raise OptionError("A border belongs to a whole answer, not to the best few. Use `where=`.")
    needs_rows = min_utility is not None or any(map(_needs_rows, question.facts))
    baskets = (read_in_chunks if algorithm == "partition" and not needs_rows else read_baskets)(
        data
    )
    table = None if attributes is None else read_attributes(attributes, baskets.vocabulary)
    query = ItemsetQuery.parse(
        baskets,
        kind=kind,
        min_support=min_support,
        min_count=min_count if has_count or needs_count else 1,
        min_size=min_size,
        max_size=max_size,
        must_contain=must_contain,
        only=only,
        exclude=exclude,
        attributes=table,
        k=k,
        delta=delta if has_own_delta else None,
        with_border=with_border,
        preserve=preserve,
        tolerance=tolerance,
        min_rare_support=min_rare_support,
        min_rare_count=min_rare_count,
        min_bond=min_bond,
        beta=beta,
        min_item_counts=min_item_counts,
    )
    run = Run(threads, time_limit, max_memory, progress, _advice(kind, question, min_utility))
    sources = Sources(baskets.vocabulary, baskets, table)
    if min_utility is not None:
        question = _with_min_utility(question, min_utility, sources)

    def asking(query: ItemsetQuery) -> ItemsetJob | GuidedJob:
        job = job_for(baskets, query, run, algorithm)
        if not (question.keywords or attributes is not None or explain):
            return job
        asked = FilteredJob if isinstance(job, SourcedJob) else GuidedJob
        return asked(job, question, sources, is_default, explain)

    if kind != "version-space":
        return asking(query)
    family = asking(replace(query, kind="frequent"))
    query = replace(query, keywords=query.keywords | question.keywords)
    return SourcedJob(baskets, query, run, lambda *_: version_space(family.collect(), run))


def _needs_rows(fact: Fact) -> bool:
    return fact.label not in ("count", "rows") and fact.measure.depends_on != "items"


def _with_min_utility(question: Question, least: Any, sources: Sources) -> Question:
    if isinstance(least, bool) or not (isinstance(least, Real) and math.isfinite(least)):
        raise OptionError(f"`min_utility=` is a number, not {quoted(least)}.")
    sources.amounts(Fact("utility"))
    least = math.floor(least) if float(least).is_integer() else float(least)
    clause = parse(f"utility >= {least}", "`min_utility=`", ITEMSET_FACTS)
    keywords = {"min_utility": least} | question.keywords
    return replace(question, clauses=(clause, *question.clauses), keywords=keywords)


def _advice(kind: str, question: Question, min_utility: float | None) -> str:
    threshold = "min_support" if min_utility is None else "min_utility"
    threshold = "min_rare_count" if kind in BELOW_THRESHOLD else threshold
    advice = f"Raise `{threshold}=`, lower `max_size=`, or name items with `must_contain=`."
    if kind in ("frequent", "closed"):
        fewer = "closed" if kind == "frequent" else "maximal"
        advice += f' `kind="{fewer}"` says much the same in fewer sets.'
    if kind != "generator" and not question.selects:
        advice += " `top=` keeps the best, and `count_itemsets` gives their number."
    return advice


@takes_keywords_of(plan_itemsets)
def mine_itemsets(job: ItemsetJob | GuidedJob) -> Itemsets:
    """Find the sets of items that many baskets hold, or the best sets by any measure.

    With no threshold and no `top`, the answer is the 100 most frequent closed sets of two or more
    items. Conditions filter the answer. They do not change which sets are closed or maximal.

    Examples
    --------
    >>> baskets = [["tea", "jam"], ["tea"], ["jam", "tea"]]
    >>> found = mine_itemsets(baskets, min_count=2, kind="closed")
    >>> [(row["pattern"], row["count"]) for row in found]
    [(['tea'], 3), (['jam', 'tea'], 2)]
    >>> mine_itemsets(baskets, top=1, by="area")[0]["pattern"]
    ['jam', 'tea']
    """
    if job.can_stream:
        job.run.advice += " `stream_itemsets` writes them to a file."
    return finished(job.collect(), job.run, job.why_empty)


@takes_keywords_of(plan_itemsets)
def stream_itemsets(job: ItemsetJob | GuidedJob) -> PatternStream[Itemsets]:
    """Find the itemsets of `mine_itemsets` a batch at a time, to save or scan a large answer."""
    return PatternStream(job.batches(), job.run, job.why_empty)


@takes_keywords_of(plan_itemsets)
def count_itemsets(job: ItemsetJob | GuidedJob) -> int:
    """Count the itemsets of `mine_itemsets`, however many, without holding them.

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
