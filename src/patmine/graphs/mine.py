"""The public miners of subgraphs."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, get_args

from patmine.core.catalogue import algorithm_for
from patmine.core.errors import OptionError
from patmine.core.options import choice, takes_keywords_of
from patmine.core.run import Run
from patmine.graphs.contrast import ContrastJob, ContrastKind, plan_contrasts
from patmine.graphs.hunt import Hunt
from patmine.graphs.result import GraphPatterns, Subgraphs
from patmine.graphs.scope import IN_PIECES, SHAPES, Scope
from patmine.io.graphs import read_graphs
from patmine.patterns.stream import PatternStream
from patmine.query.items import Items
from patmine.query.job import Asked, BaseJob, Plain, PlainKind
from patmine.query.question import Preference

_ADVICE = "Raise `min_support=`, lower `max_size=`, or keep the best with `top=`."


def plan_subgraphs(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: PlainKind | ContrastKind | Literal["auto"] = "auto",
    directed: bool | None = None,
    shape: Literal["any", "tree", "path", "disconnected", "general"] = "any",
    min_size: int | None = None,
    max_size: int | Literal["auto"] | None = "auto",
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    where: str | None = None,
    attributes: Any = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    with_ties: bool = False,
    skyline: str | Iterable[str] | None = None,
    delta: float | None = None,
    prefer: str | Preference | None = None,
    target: str | Iterable[Any] | None = None,
    positive: Any = None,
    alpha: float | Literal["auto"] | None = "auto",
    correction: Literal["auto", "bonferroni", "tarone", "westfall-young"] = "auto",
    permutations: int | None = None,
    diverse: bool | Literal["auto"] | None = "auto",
    min_growth: float | None = None,
    algorithm: str = "auto",
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> BaseJob[Subgraphs] | ContrastJob:
    """Check a query for subgraphs.

    Parameters
    ----------
    data
        Graphs, or anything that `read_graphs` understands with no options.
    min_support
        The least share of the graphs, or of a class's, that hold a pattern.
    min_count
        The least number of graphs, or of a class's, that hold a pattern.
    kind
        All frequent patterns; closed ones, which lose graphs when any edge is added; maximal ones;
        or generators. With classes: subgroups are the best few contrasts; emerging patterns grow by
        `min_growth=`; minimal ones are in no graph of another class, though all their parts are.
        "auto" is subgroup with a target, and else frequent, but closed in the default answer.
    directed
        Whether a match keeps each edge's direction. By default, as the graphs were read.
    shape
        Mine only trees, or only paths. A pattern is then compared only with others of that shape.
        Minimal contrasts may also be disconnected, or general, which allows lone vertices too.
    min_size
        The fewest edges in a pattern. With 0, single vertices are patterns too.
    max_size
        The most edges in a pattern. By default 6 for subgroups, 4 for shapes that need not be
        connected, and otherwise no limit. With None, there is no limit.
    must_contain
        Labels of vertices that every pattern has.
    only
        The labels of vertices that a pattern may have, besides those it must.
    exclude
        Labels of vertices that no pattern has.
    attributes
        Numbers about the vertices' labels: a file or a frame with an "item" column.
    top
        Keep only so many of the best, or of each class's. With None, keep all.
    target
        The column or attribute of classes to contrast. In Python, also the classes themselves.
    positive
        The one class to set apart from the rest. By default each in turn.
    alpha
        The chance that any contrast in the answer is a fluke. By default 0.05 for subgroups. With
        None, contrasts need not be significant.
    correction
        How p-values are adjusted for all the patterns that could have been found. "auto" is
        tarone if there is an `alpha=`.
    permutations
        The shuffles of the westfall-young correction. By default 199.
    diverse
        Keep only contrasts in which every edge matters, and that add to the better ones. By default
        for subgroups.
    min_growth
        The least ratio of a pattern's support in the class to that in the other graphs. By default
        2 for emerging patterns.
    algorithm
        The search to run. "auto" is the tuned engine, and "gspan" gives the same answer.
    seed
        Decides the shuffles.
    """
    data = read_graphs(data, directed=directed, target=target)
    shape_shown = None if choice("shape", shape, SHAPES + IN_PIECES) == "any" else shape
    if shape in IN_PIECES and kind != "minimal":
        raise OptionError(f'`shape="{shape}"` is for `kind="minimal"`.')
    asked = Asked(
        data,
        choice("kind", kind, ["auto", *get_args(PlainKind), *get_args(ContrastKind)]),
        min_support,
        min_count,
        min_size,
        max_size,
        top,
        dict(where=where, by=by, with_ties=with_ties, skyline=skyline, delta=delta, prefer=prefer),  # noqa: C408
        {"must_contain": must_contain, "only": only, "exclude": exclude},
        {"directed": data.directed or None, "shape": shape_shown},
        attributes,
        Run(threads, time_limit, max_memory, progress, _ADVICE),
    )
    of_contrasts = {
        "positive": positive,
        "alpha": alpha,
        "correction": correction,
        "permutations": permutations,
        "diverse": diverse,
        "min_growth": min_growth,
    }
    given = [name for name, value in of_contrasts.items() if value not in (None, "auto")]
    # Classes that came unasked, as a TU folder's do, leave a threshold its textbook answer.
    is_meant = data.target is not None or given or not asked.has_threshold
    if kind == "auto" and data.classes is not None and is_meant:
        asked = asked._replace(kind="subgroup")
    search = algorithm_for("subgraphs", algorithm)
    if asked.kind in get_args(ContrastKind):
        return plan_contrasts(asked, of_contrasts, search, seed)
    for name in given:
        raise OptionError(f"`{name}=` is for contrasts, which need classes and their own `kind=`.")
    plain = Plain.of(asked, Subgraphs)
    scope, shown = Scope.parse(asked, plain.min_size, plain.max_size)
    empty, of_edges = plain.empty(asked, Subgraphs, shown), data.edge_vocabulary.names.to_list()
    empty = replace(empty, origin=replace(empty.origin, edge_labels=of_edges))
    limits = scope, plain.question, plain.least, asked.run, plain.kind
    return BaseJob(Hunt(empty._ground(data), empty, *limits, algorithm=search), plain.measures)


@takes_keywords_of(plan_subgraphs)
def mine_subgraphs(job: BaseJob[Subgraphs] | ContrastJob) -> GraphPatterns:
    """Find the connected fragments that many graphs hold, or that set a class apart.

    With no threshold and no `top`, the answer is the 50 most frequent closed patterns of two or
    more edges. With classes, it is the 10 best for each class that are significant and tell
    different stories.

    Examples
    --------
    >>> found = mine_subgraphs(["CC(=O)O", "OC=O", "CCO"], min_count=2, kind="maximal")
    >>> found.to_text().rows()
    [('{C - C - O}', 2, 0.6666666666666666), ('{C@0 - O, C@0 = O}', 2, 0.6666666666666666)]
    """
    return job.collect()


@takes_keywords_of(plan_subgraphs)
def stream_subgraphs(job: BaseJob[Subgraphs] | ContrastJob) -> PatternStream[Any]:
    """Find the patterns of `mine_subgraphs` a batch at a time, to save or scan a large answer."""
    return job.stream()
