"""Conceptual clusterings: groups of rows, each described by a closed set."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.core.options import choice, least_count, whole_number
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.io.baskets import read_baskets
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.itemsets.result import Itemsets
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.candidates import checked_limits, mined
from patmine.summaries.program import Constraints, Program
from patmine.summaries.result import Assessment, Summary, canonical_order

_ADVICE = "Raise `min_support=`, which is the least share of the rows in a cluster."
_THRESHOLD_STEP = 0.8


class Clusters(Summary):
    """A closed set for each cluster. `figures` has the rows that are `uncovered` and `shared`."""

    name = "clusters"
    fact_names = ITEMSET_FACTS | {"homogeneity", "concentration"}
    noun = "cluster"

    def labels_of(self, data: Any = None) -> Array:
        """Return the position of each row's first cluster, or -1 if it is in none."""
        members = self.transform(data).sorted_indices()
        firsts = np.append(members.indices, -1)[members.indptr[:-1]]
        return np.where(np.diff(members.indptr), firsts, -1)

    def _assess(self, data: Baskets) -> Assessment:
        hits = np.bincount(self._covers(data, Run(progress=False)).values, minlength=len(data))
        figures: dict[str, float] = {"uncovered": int((hits == 0).sum())}
        figures["shared"] = int((hits > 1).sum())
        remark = "Rows in no cluster: {uncovered:,}. In several: {shared:,}.".format(**figures)
        return Assessment({}, figures, [remark] * bool(len(self)))


def _closed_sets(baskets: Baskets, run: Run, limits: dict[str, Any]) -> Itemsets:
    found = mined(baskets, run, 0.5, kind="closed", **limits)
    run.stopped_by = run.stopped_by or found.origin.stopped_by
    return found.take(canonical_order(found.parts["pattern"]))


def find_clusters(
    data: Any,
    k: int,
    *,
    by: Literal["balance", "size"] | None = "balance",
    max_uncovered: int = 0,
    max_overlap: int = 0,
    min_support: float | None = None,
    min_count: int | None = None,
    min_size: int = 1,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Clusters:
    """Divide the rows among k closed sets, exactly. The answer is empty if that cannot be done.

    Parameters
    ----------
    data
        Baskets, a table, or anything that `read_baskets` understands with no options.
    k
        The number of clusters.
    by
        "balance" makes the smallest cluster largest, and "size" the descriptions longest. With
        None, any clustering will do.
    max_uncovered
        The most rows that are in no cluster.
    max_overlap
        The most rows that two clusters share.
    min_support, min_count, min_size
        The least rows in a cluster, and the least items in its description.
    max_memory, threads, time_limit
        As for `summarize`.

    Examples
    --------
    >>> baskets = [["a", "b"], ["a", "b", "c"], ["c", "d"], ["d"]]
    >>> clusters = find_clusters(baskets, 2)
    >>> [row["pattern"] for row in clusters], clusters.labels_of().tolist()
    ([['d'], ['a', 'b']], [1, 1, 0, 0])
    """
    baskets, run = read_baskets(data), Run(threads, time_limit, max_memory, advice=_ADVICE)
    by = by if by is None else choice("objective", by, ("balance", "size"))  # type: ignore[assignment]
    limits = checked_limits(len(baskets), min_support, min_count, min_size)
    constraints = Constraints(
        k := whole_number("k", k, 1),
        min(whole_number("max_uncovered", max_uncovered, 0), len(baskets)),
        min(whole_number("max_overlap", max_overlap, 0), len(baskets)),
    )
    # A balanced clustering needs no set that is rarer than the best threshold that allows one.
    least = min(len(baskets), len(baskets) // k + k * max_overlap) * (by == "balance")
    while True:
        least = max(least, limits["min_count"])
        found = _closed_sets(baskets, run, limits | {"min_count": least})
        program = Program(found.transform(max_memory=run.max_memory), constraints, run)
        if by == "balance":
            chosen = program.greatest_least(found.column("count"))
        else:
            chosen = program.greatest_sum(found.column("size")) if by else program.any()
        if chosen is not None or least == limits["min_count"] or run.stopped_by:
            break
        least = int(least * _THRESHOLD_STEP)
    query = {"k": k, "by": by, **limits}
    query |= {"max_uncovered": int(max_uncovered), "max_overlap": int(max_overlap)}
    why_empty = (
        f"needs {counted(k, 'closed set')} that divide the rows, and there is no such clustering. "
        "`max_uncovered=` and `max_overlap=` relax it"
    )
    sets = found.parts["pattern"].take(slice(0) if chosen is None else chosen)
    return Clusters.of(sets, baskets, query, run, why_empty).sort()


def find_overlapping_clusters(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_new: int | None = None,
    min_size: int = 1,
    max_memory: int | str | None = None,
    threads: int | None = None,
) -> Clusters:
    """Take frequent closed sets whose rows are alike and in few others, after ECCLAT.

    Parameters
    ----------
    data
        Baskets, a table, or anything that `read_baskets` understands with no options.
    min_support, min_count
        The least rows in a cluster. By default a twentieth.
    min_new
        The least rows that a cluster adds to those before it. By default half of that threshold.
    min_size
        The least items in a cluster's description.
    max_memory, threads
        As for `summarize`.
    """
    baskets, run = read_baskets(data), Run(threads, None, max_memory, advice=_ADVICE)
    if min_support is None and min_count is None:
        min_count = least_count(0.05, None, len(baskets))
    limits = checked_limits(len(baskets), min_support, min_count, min_size)
    min_new = (limits["min_count"] + 1) // 2 if min_new is None else min_new
    min_new = whole_number("min_new", min_new, 1)
    found = _closed_sets(baskets, run, limits)
    covers, new = found.transform(max_memory=run.max_memory), found.column("count").copy()
    homogeneity = found.column("area") / (baskets.rows.lengths @ covers)
    concentration = (1 / np.maximum(np.diff(covers.indptr), 1)) @ covers / new
    scores, is_open, chosen = homogeneity + concentration, np.ones(len(baskets), bool), []
    while (adds := new >= min_new).any():
        chosen.append(int(np.argmax(adds & (scores > scores[adds].max() - TOLERANCE))))
        rows = np.flatnonzero(is_open & covers[:, chosen[-1]].toarray())
        is_open[rows] = False
        new -= np.bincount(covers[rows].indices, minlength=len(new))
    picked, query = np.array(chosen, np.int64), {"method": "ecclat", "min_new": min_new, **limits}
    why_empty = f"needs a closed set in {counted(max(min_new, limits['min_count']), 'row')}"
    clusters = Clusters.of(found.parts["pattern"].take(picked), baskets, query, run, why_empty)
    facts = {"homogeneity": homogeneity[picked], "concentration": concentration[picked]}
    return replace(clusters, counts=clusters.counts | facts).with_measures(*facts)
