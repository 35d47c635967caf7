"""Itemsets for a summary to choose from, mined within the summary's own limits."""

from typing import Any

from patmine.core.options import least_count, whole_number
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.itemsets.mine import mine_itemsets
from patmine.itemsets.result import Itemsets

_AN_INSTANT = 1e-3


def checked_limits(
    n_rows: int, min_support: Any, min_count: Any, min_size: Any = 1, max_size: Any = None
) -> dict[str, Any]:
    """Return the limits on a summary's patterns, as keywords of `mine_itemsets`."""
    is_open = min_support is None and min_count is None
    limits = {"min_count": 1 if is_open else least_count(min_support, min_count, n_rows)}
    limits["min_size"] = whole_number("min_size", min_size, 1)
    if max_size is not None:
        limits["max_size"] = whole_number("max_size", max_size, limits["min_size"])
    return limits


def mined(baskets: Baskets, run: Run, time_share: float = 1.0, **query: Any) -> Itemsets:
    """Mine itemsets in a share of the time that is left."""
    return mine_itemsets(
        baskets,
        **query,
        max_memory=run.max_memory,
        threads=run.threads,
        time_limit=run.time_limit and max(run.seconds_left * time_share, _AN_INSTANT),
        progress=False,
    )
