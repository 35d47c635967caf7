"""The public contrast miner."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from patmine.contrast.candidates import by_published
from patmine.contrast.fuzzy.result import FuzzyContrasts
from patmine.contrast.groups import DIRECTIONS, Groups, check_contrast, read_groups
from patmine.contrast.items import DEFAULT_MAX_SIZE, Items
from patmine.contrast.job import ContrastJob
from patmine.contrast.kinds import KindName
from patmine.contrast.learning import LearnedItems, Limits
from patmine.contrast.negation import NEGATED_KIND, with_negations
from patmine.contrast.query import HEURISTICS, LEARNERS, ContrastQuery
from patmine.contrast.result import Contrasts, MeanContrasts
from patmine.core.catalogue import algorithm_for, first_kind
from patmine.core.errors import OptionError
from patmine.core.options import least_count, takes_keywords_of, whole_number
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.patterns.origin import Origin
from patmine.query.items import Items as Names
from patmine.query.question import Preference, Question

_DEFAULT_TOP = 10
_ADVICE = "Raise `min_support=`, lower `max_size=`, or keep the best with `top=`."
_LOWERED = (
    "The data is so wide that the size limit was lowered to {}. `max_size=` raises it, and "
    '`algorithm="beam"` goes deeper quickly.'
)
_WEIGHTED = "The weights are not used: each basket counts once."
_REPEATED_IDS = "Some ids repeat, so the rows may not be independent, as the p-values assume."


def plan_contrasts(
    data: Any,
    after: Any = None,
    *,
    target: str | Iterable[Any] | None = None,
    positive: Any = None,
    numeric: bool | None = None,
    kind: KindName | Literal["auto"] = "auto",
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    with_ties: bool = False,
    where: str | None = None,
    skyline: str | Iterable[str] | None = None,
    delta: float | None = None,
    prefer: str | Preference | None = None,
    alpha: float | Literal["auto"] | None = "auto",
    correction: Literal["bonferroni", "tarone", "westfall-young"] = "bonferroni",
    permutations: int | None = None,
    diverse: bool | Literal["auto"] | None = "auto",
    min_support: float | None = None,
    min_count: int | None = None,
    min_growth: float | None = None,
    max_other_support: float | None = None,
    max_other_count: int | None = None,
    min_difference: float | None = None,
    min_chi_squared: float | None = None,
    min_utility: float | None = None,
    factor: float | None = None,
    exponent: float | None = None,
    context: Any = None,
    context_where: str | None = None,
    min_size: int = 1,
    max_size: int | Literal["auto"] | None = "auto",
    must_contain: Names | None = None,
    only: Names | None = None,
    exclude: Names | None = None,
    algorithm: str = "auto",
    beam_width: int | None = None,
    iterations: int | None = None,
    trees: int | None = None,
    best_splits: int | Sequence[int] | None = None,
    filtered: bool | None = None,
    labels: int | None = None,
    label_sets: bool | None = None,
    conjunction: Literal["minimum", "product"] | None = None,
    population: int | None = None,
    generations: int | None = None,
    objectives: str | None = None,
    partitions: int | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> ContrastJob:
    """Check a query for contrasts.

    Parameters
    ----------
    data
        A table, or anything that `read_table` understands with no options. Or baskets, as lists or
        from `read_baskets`.
    after
        A second data set. The classes are then "before" and "after".
    target
        The column of classes, or of a number. In Python, also its values.
    positive
        The one class to set apart from the rest. By default each class in turn. For a number,
        "higher" or "lower".
    numeric
        Whether the target is a number. By default it is if it has over 10 different numbers.
    kind
        Subgroups are the best few patterns. The other kinds give all that meet their definition.
        By default subgroups, or the kind that the `algorithm=` was made for.
    top
        Keep only so many of the best of each class. By default 10 subgroups, and all patterns of
        the other kinds. With None, keep all.
    by
        The measure or expression to rank by. By default wracc, or impact for a number. A leading
        "-" asks for the least.
    with_ties
        With `diverse=False`, also keep the patterns that tie with the last of the top.
    where
        A condition that every pattern meets, such as "confidence >= 60% and count >= 100".
    alpha
        The chance that any pattern in the answer is a fluke. By default 0.05 for subgroups. With
        None, patterns need not be significant.
    correction
        How p-values are adjusted for all the patterns that could have been found.
    permutations
        The shuffles of the westfall-young correction. By default 199.
    diverse
        Keep only patterns in which every condition matters, and that share at most half of their
        rows with a better one. By default for subgroups.
    min_support
        The least share of a class's rows that hold a pattern, above 0 and up to 1.
    min_count
        The least number of a class's rows that hold a pattern.
    min_growth
        The least ratio of a pattern's support in the class to that in the other rows. By default
        2 for the emerging kinds.
    max_other_support
        For noise-tolerant and disjunctive patterns, the most support in the other rows.
    max_other_count
        For delta-discriminative patterns, the most other rows.
    min_difference
        For contrast sets, the least difference between the supports of two classes.
    min_chi_squared
        For chi patterns, what each item must reach. By default 3.84.
    min_utility
        For high-utility patterns, the least that one brings within the class.
    factor
        The factor in the definition of converging or balanced patterns.
    exponent
        The exponent in that definition. By default 1.
    context
        For conditional patterns, a third data set.
    context_where
        What a pattern must meet there, such as "support >= 1%". By default, to occur.
    min_size
        The fewest conditions, or items, in a pattern.
    max_size
        The most conditions, or items, in a pattern. By default 3 for subgroups, or fewer in very
        wide data, and no limit for the other kinds. With None, there is no limit.
    must_contain
        Conditions such as "sex = male", or items, that every pattern holds.
    only
        The columns, conditions or items that a pattern may use, besides those it must.
    exclude
        Columns, conditions or items that no pattern uses.
    algorithm
        The search to run. "auto" is exact. For very wide data, "beam" and "mcts" look at fewer
        subgroups. Some kinds have published searches: "jep-producer", "cp-tree", "mbd-llborder",
        "mine-ep" and "mine-dep". Others, such as "hrfm" and "moea-efep", take emerging patterns
        from decision trees or evolve fuzzy ones. 'patmine algorithms' lists them.
    beam_width
        The patterns of each size that `algorithm="beam"` refines. By default 100.
    iterations
        The nodes that `algorithm="mcts"` adds for each class. By default 10,000.
    trees
        The most trees that a tree miner grows. By default 100.
    best_splits
        For "lcmine" and "fepm", how many splits to try at each top level. By default 5, 4, 3, 2.
    filtered
        Drop a tree's pattern if it implies another. By default for "lcmine" and "eprfm".
    labels
        The labels, such as low, medium and high, that fuzzy miners give a number. By default 3.
    label_sets
        Let evolved rules join the labels or values of a column by "or".
    conjunction
        How the degrees of a fuzzy pattern's conditions make its own. By default the minimum.
    population
        The rules in each generation. By default 50.
    generations
        The most generations of one evolution. By default 200.
    objectives
        The measures that evolution trades off. By default "wracc, confidence".
    partitions
        The parts in which evolution counts the rows. They never change the answer.
    seed
        Decides all that is left to chance, such as the shuffles.
    """
    own = {
        "min_growth": min_growth,
        "max_other_support": max_other_support,
        "max_other_count": max_other_count,
        "min_difference": min_difference,
        "min_chi_squared": min_chi_squared,
        "min_utility": min_utility,
        "factor": factor,
        "exponent": exponent,
        "context": context,
        "context_where": context_where,
        "beam_width": beam_width,
        "iterations": iterations,
        "trees": trees,
        "best_splits": best_splits,
        "filtered": filtered,
        "labels": labels,
        "label_sets": label_sets,
        "conjunction": conjunction,
        "population": population,
        "generations": generations,
        "objectives": objectives,
        "partitions": partitions,
        "permutations": permutations,
    }
    if kind == "auto":
        kind = cast(KindName, first_kind("contrasts", algorithm) or "subgroup")
    chooses = skyline is not None or prefer is not None
    diverse = ContrastQuery.diversity(diverse, chooses)
    query = ContrastQuery.parse(kind, algorithm, alpha, correction, diverse, own)
    query.check_ties(with_ties)
    search = algorithm_for("contrasts", algorithm, kind)
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    if numeric is None and positive is not None and str(positive).lower() not in DIRECTIONS:
        numeric = False
    groups = _groups_for(query, read_groups(data, after, target, numeric))
    result_type = MeanContrasts if groups.is_numeric else Contrasts
    result_type = FuzzyContrasts if "labels" in query.parameters else result_type
    if top == "auto":
        top = _DEFAULT_TOP if kind == "subgroup" and not chooses else None
    if not chooses:
        # Logarithms tell apart the p-values that are too small for a float.
        by = (
            "log10_p" if by == "p_value" and not groups.is_numeric else by or result_type.ranking[0]
        )
    question = Question.parse(
        result_type.fact_names,
        where=where,
        top=top,
        by=by,
        with_ties=with_ties,
        skyline=skyline,
        delta=delta,
        prefer=prefer,
    )
    if algorithm in HEURISTICS.keys() - LEARNERS and not question.scores:
        raise OptionError(f'`algorithm="{algorithm}"` follows a measure. Name it in `by=`.')
    limits = {"must_contain": must_contain, "only": only, "exclude": exclude}
    items_of = partial(
        Items.of, kind=query.kind, is_disjunctive=kind == "disjunctive", limits=limits
    )
    min_size, targets = whole_number("min_size", min_size, 1), _targets(groups, positive, kind)
    if algorithm in LEARNERS:
        if max_size == "auto":
            is_short = kind == "subgroup" or query.sums_degrees
            max_size = max(DEFAULT_MAX_SIZE + query.sums_degrees, min_size) if is_short else None
        depth = None if max_size is None else whole_number("max_size", max_size, min_size)
        asked = Limits(targets, limits, min_support, min_count, depth)
        learned = LearnedItems.by(search, groups, query, asked, whole_number("seed", seed, 0), run)
        search = learned.candidates
    items = learned if algorithm in LEARNERS else items_of(groups)
    remarks = [*groups.notes, *(items.language.notes if items.language else ())]
    remarks += [_WEIGHTED] * (getattr(groups.data, "weights", None) is not None)
    if max_size == "auto":
        max_size = None if kind != "subgroup" else DEFAULT_MAX_SIZE
        if max_size and algorithm == "auto" and (size := items.affordable_size()) < max_size:
            max_size, remarks = size, [*remarks, _LOWERED.format(size)]
        max_size = max_size and max(max_size, min_size, len(items.required))
    max_size = None if max_size is None else whole_number("max_size", max_size, min_size)
    if min_support is not None or min_count is not None:
        least_count(min_support, min_count, 1)
    keywords = {
        "kind": kind,
        "target": groups.column,
        "positive": None if positive is None else groups.names[groups.code_of(positive)],
        **question.keywords,
        "min_support": min_support and float(min_support),
        "min_count": min_count and int(min_count),
        **{name: value for name, value in query.parameters.items() if name != "context"},
        "min_size": min_size,
        "max_size": max_size,
        **items.keywords,
        "alpha": query.alpha,
        "correction": correction,
        "diverse": query.diverse or None,
        "seed": whole_number("seed", seed, 0) or None,
    }
    origin = Origin(
        {name: value for name, value in keywords.items() if value is not None},
        len(groups.codes),
        ranking=[score.text for score in question.scores],
        remarks=remarks + [_REPEATED_IDS] * getattr(groups.data, "has_repeated_ids", False),
        labels={"class": groups.names},
    )
    if algorithm != "auto" and algorithm not in HEURISTICS:
        search = by_published(search, takes_columns=kind == "disjunctive")
    return ContrastJob(
        items=items,
        items_of=items_of,
        targets=targets,
        query=query,
        question=question,
        result_type=result_type,
        min_support=min_support,
        min_count=min_count,
        min_size=min_size,
        max_size=max(
            min(max_size or items.longest, max(items.longest, DEFAULT_MAX_SIZE)), min_size
        ),
        candidates=query.kind.candidates if algorithm == "auto" else search,
        seed=seed,
        origin=origin,
        run=run,
    )


def _groups_for(query: ContrastQuery, groups: Groups) -> Groups:
    check_contrast(groups)
    needs_classes = query.kind_name != "subgroup" or query.correction == "tarone"
    if groups.is_numeric and (needs_classes or "min_growth" in query.parameters):
        raise OptionError(
            "The target is a number, and this query needs classes. `numeric=False` makes each of "
            "its values a class."
        )
    if query.kind_name == "high-utility" and getattr(groups.data, "utilities", None) is None:
        raise OptionError("The data has no utilities. Read baskets with `quantity=` and `price=`.")
    if query.kind_name == NEGATED_KIND and isinstance(groups.data, Baskets):
        return replace(groups, data=with_negations(groups.data))
    return groups


def _targets(groups: Groups, positive: Any, kind: str) -> list[int]:
    if positive is not None:
        return [groups.code_of(positive)]
    return (
        [int(np.argmin(groups.sizes))] if kind == "converging" else list(range(len(groups.names)))
    )


@takes_keywords_of(plan_contrasts)
def mine_contrasts(job: ContrastJob) -> Contrasts:
    """Find what sets one group of rows apart from the others.

    By default the answer is, for each class, the 10 best patterns by WRAcc of up to 3 conditions
    that are significant and tell different stories. ``alpha=None, diverse=False`` gives the plain
    best.

    Examples
    --------
    >>> table = {"plan": ["basic"] * 20 + ["plus"] * 20, "left": ["yes"] * 18 + ["no"] * 22}
    >>> found = mine_contrasts(table, target="left", positive="yes")
    >>> [(row["pattern"], row["count"], row["count_target"]) for row in found]
    [(['plan = basic'], 20, 18)]
    """
    return job.collect()
