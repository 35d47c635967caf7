"""`select_patterns`: the best k of some patterns, judged as a set."""

import math
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int64s
from patmine.core.errors import InputError, OptionError, counted, near_matches, quoted
from patmine.core.options import choice, fraction, least_count, whole_number
from patmine.core.run import Run
from patmine.data.table import Table
from patmine.measures.expression import Score
from patmine.measures.parser import parse
from patmine.measures.table import MEASURES
from patmine.patterns.base import Patterns
from patmine.summaries.program import Constraints, Program
from patmine.summaries.teams import QUALITIES, Teams

Found = TypeVar("Found", bound=Patterns)
_OF_SETS = ("coverage", *QUALITIES)
_MOST_PARTIAL_TEAMS = 10**7


def select_patterns(
    patterns: Found,
    k: int,
    *,
    by: str = "coverage",
    aggregate: Literal["sum", "min"] = "sum",
    min_coverage: float = 0,
    max_overlap: int | None = None,
    data: Any = None,
    target: Any = None,
    positive: Any = None,
    algorithm: Literal["auto", "greedy"] = "auto",
    max_memory: int | str | None = None,
    time_limit: float | None = None,
) -> Found:
    """Choose the k patterns of any result that are best together. There may be no such set.

    Parameters
    ----------
    patterns
        The candidates. Of equally good sets, the one with the earliest is returned.
    k
        How many to choose.
    by
        "coverage", the quality of a team ("entropy", "exclusive-coverage", "accuracy" or "auc"),
        or else a measure of each member.
    aggregate
        For such a measure: make its sum best, or that of the worst member.
    min_coverage
        The least share of the rows that hold some member.
    max_overlap
        The most rows that two members may share.
    data
        The rows to judge on. By default those that were mined.
    target, positive
        For accuracy and AUC: the column of classes or the classes themselves, unless the data has
        them. For AUC also the class to find.
    algorithm
        "auto" is exact. "greedy" builds a team one member at a time.
    max_memory, time_limit
        As for `summarize`.

    Examples
    --------
    >>> from patmine import mine_itemsets
    >>> found = mine_itemsets([["a", "b"], ["a", "b"], ["a"], ["c"]], min_count=1)
    >>> [row["pattern"] for row in select_patterns(found, 2, by="coverage")]
    [['a'], ['c']]
    """
    if not isinstance(patterns, Patterns):
        raise OptionError("Give a result to choose from, such as that of `mine_itemsets`.")
    if by not in MEASURES and get_close_matches(str(by).lower(), _OF_SETS, cutoff=0.8):
        choice("quality", by, _OF_SETS)
    is_greedy = choice("algorithm", algorithm, ("auto", "greedy")) == "greedy"
    if is_greedy and by not in QUALITIES:
        raise OptionError('`algorithm="greedy"` builds a team. Name its quality in `by=`.')
    found = patterns if data is None else patterns.evaluate(data)
    run = Run(None, time_limit, max_memory, advice="Give fewer candidates.")
    covers = found.transform(max_memory=max_memory)
    n_rows, share = covers.shape[0], fraction("min_coverage", min_coverage, allow_zero=True)
    constraints = Constraints(
        whole_number("k", k, 1),
        n_rows - (least_count(share, None, n_rows) if share and n_rows else 0),
        None if max_overlap is None else whole_number("max_overlap", max_overlap, 0),
    )
    chosen: Any
    if constraints.k > len(found) or not n_rows:
        chosen, value = None, 0.0
    elif by in QUALITIES:
        teams = Teams(
            covers, _classes(found, by, target, positive), QUALITIES[by], constraints, run
        )
        if is_greedy:
            run.stopped_by = "greedy"
        elif not time_limit and math.comb(len(found), constraints.k - 1) > _MOST_PARTIAL_TEAMS:
            raise OptionError(
                f"There are too many teams of {k} among {counted(len(found), 'pattern')}. Give "
                'fewer, set a `time_limit=`, or use `algorithm="greedy"`.'
            )
        teams.greedy() if is_greedy else teams.exact()
        chosen, value = teams.best, teams.value
    elif by == "coverage":
        chosen, value = Program(covers, constraints, run).most_covering(), math.nan
    else:
        chosen, value = _by_members(found, by, aggregate, Program(covers, constraints, run))
    query = {"k": constraints.k, "together_by": by}
    # What a summary says of itself no longer holds for a part of it.
    remarks = [] if found.origin.figures else found.origin.remarks
    if chosen is None:
        reason = f"needs {counted(k, 'pattern')} within the limits; these have no such set"
        origin = replace(found.origin, why_empty=None if run.stopped_by else reason, figures={})
        origin, chosen = replace(origin, remarks=remarks), np.empty(0, np.int64)
    else:
        coverage = float((covers[:, chosen].sum(axis=1) > 0).mean())
        figures = {"coverage": coverage, "quality": coverage if by == "coverage" else value}
        remark = "Together they score {quality:,.6g}, and cover {coverage:.1%} of the rows."
        origin = replace(
            found.origin, figures=figures, remarks=[*remarks, remark.format(**figures)]
        )
    stopped_by = run.stopped_by or origin.stopped_by
    origin = replace(origin, query=origin.query | query, selected=True, stopped_by=stopped_by)
    return replace(found.take(np.asarray(chosen)), origin=origin)


def _by_members(found: Patterns, by: str, aggregate: str, program: Program) -> tuple[Any, float]:
    score = Score.of(parse(by, "`by=`", found.fact_names))
    scores = score.sign * found.value_of(score.expression).astype(float)
    if not np.isfinite(scores).all():
        raise OptionError(f"{quoted(by)} is not finite for every pattern. Filter those out.")
    is_sum = choice("aggregate", aggregate, ("sum", "min")) == "sum"
    chosen = program.greatest_sum(scores) if is_sum else program.greatest_least(scores)
    if chosen is None:
        return None, 0.0
    return chosen, score.sign * float(scores[chosen].sum() if is_sum else scores[chosen].min())


def _classes(found: Patterns, by: str, target: Any, positive: Any) -> Array:
    """Code each row's class from 0. For AUC the positive class is 1, and all others 0."""
    data, classes = found.data, getattr(found.data, "classes", None)
    if by not in ("accuracy", "auc"):
        return np.zeros(len(data), np.int64)
    target = found.query.get("target") if target is None else target
    if isinstance(data, Table) and isinstance(target, str):
        classes = data.column(target)
    elif not isinstance(target, str | None):
        classes = pl.Series(list(target), strict=False)
    if classes is None or len(classes) != len(data) or classes.has_nulls():
        raise OptionError(f'`by="{by}"` needs the class of each of the rows, in `target=`.')
    if by == "accuracy":
        return int64s(classes.rank("dense") - 1)
    texts = classes.cast(pl.String)
    is_positive = texts == pl.Series([positive]).cast(pl.String).fill_null("")[0]
    if not is_positive.any():
        hint = near_matches(positive, texts.unique().sort())
        raise OptionError(f'`by="auc"` needs one of the classes as `positive=`. {hint}')
    if is_positive.all():
        raise InputError("AUC needs rows of another class too.")
    return int64s(is_positive.to_numpy())
