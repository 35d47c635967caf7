"""Rules about the mean of a number (Aumann and Lindell 1999)."""

from dataclasses import replace
from typing import Any

import numpy as np

from patmine.contrast.mine import mine_contrasts
from patmine.contrast.result import Contrasts
from patmine.core.options import fraction, least_count, not_negative, takes_keywords_of
from patmine.core.run import Run
from patmine.io.table import read_table
from patmine.measures.statistics import two_sided_ps, welch_zs
from patmine.query.items import Items
from patmine.rules.sets import containing

_RULES_AT_ONCE = 256


def plan_mean_rules(
    data: Any,
    *,
    target: str,
    min_support: float | None = None,
    min_count: int | None = None,
    min_difference: float = 0,
    alpha: float = 0.05,
    max_size: int | None = 3,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Contrasts:
    """Check a query for rules about a mean, and find those that pass against all other rows.

    Parameters
    ----------
    data
        A table, or anything that `read_table` understands with no options.
    target
        The column of numbers.
    min_difference
        The least distance between a rule's mean and that of the rows that it is compared with.
    alpha
        The p-value that each comparison must reach. It is not corrected for their number.
    """
    least_count(min_support, min_count, 1)
    alpha = fraction("alpha", alpha, allow_zero=False)
    difference = not_negative("min_difference", min_difference)
    is_far = f"abs(target_mean - other_mean) >= {difference}"
    found = mine_contrasts(
        read_table(data),
        target=target,
        numeric=True,
        top=None,
        alpha=None,
        diverse=False,
        where=f"impact > 0 and p_value <= {alpha} and {is_far}",
        min_support=min_support,
        min_count=min_count,
        max_size=max_size,
        must_contain=must_contain,
        only=only,
        exclude=exclude,
        max_memory=max_memory,
        threads=threads,
        time_limit=time_limit,
        progress=progress,
    )
    query = {name: v for name, v in found.query.items() if name not in ("where", "by")}
    query |= {"kind": "mean-rule", "min_difference": difference, "alpha": alpha}
    return replace(found, origin=replace(found.origin, query=query))


@takes_keywords_of(plan_mean_rules)
def mine_mean_rules(found: Contrasts) -> Contrasts:
    """Find the rules "rows that meet these conditions have an unusual mean".

    A rule that refines a shorter one stays only if its mean also differs from that of the shorter
    rule's other rows.

    Examples
    --------
    >>> table = {"job": ["cook"] * 4 + ["vet"] * 4, "pay": [20, 21, 22, 23, 50, 51, 52, 53]}
    >>> found = mine_mean_rules(table, target="pay", min_count=4)
    >>> [(row["pattern"], row["target_mean"]) for row in found]
    [(['job = vet'], 51.5), (['job = cook'], 21.5)]
    """
    if not len(found):
        return found
    query, sizes, patterns = found.query, found.column("size"), found.parts["pattern"]
    values = found.data.column(query["target"]).cast(float).to_numpy()
    powers = (values - values.mean())[:, None] ** np.arange(3)
    rows = found.data.as_baskets(found.vocabulary, np.unique(patterns.values))
    pieces = (
        found.take(slice(i, i + _RULES_AT_ONCE)) for i in range(0, len(found), _RULES_AT_ONCE)
    )
    sums = np.concatenate([piece.transform(rows).T @ powers for piece in pieces])
    short, long = containing(patterns, patterns, found.vocabulary, Run())
    own, whole = sums[long].T, sums[short].T
    with np.errstate(all="ignore"):
        differences = np.abs(own[1] / own[0] - (whole[1] - own[1]) / (whole[0] - own[0]))
    adds = (differences >= query["min_difference"]) & (whole[0] - own[0] >= 2)
    adds &= two_sided_ps(welch_zs(*own, *whole)) <= query["alpha"]
    keep = np.ones(len(found), bool)
    for size in np.unique(sizes):
        keep[long[(sizes[long] == size) & (sizes[short] < size) & keep[short] & ~adds]] = False
    return found.take(np.flatnonzero(keep))
