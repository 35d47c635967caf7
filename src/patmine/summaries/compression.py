"""Learning a code table from baskets, by Krimp or by SLIM."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from patmine.core.run import Run
from patmine.core.tasks import Steps
from patmine.data.baskets import Baskets
from patmine.summaries.candidates import mined
from patmine.summaries.code_table import CodeTable
from patmine.summaries.cover import Cover
from patmine.summaries.krimp import krimp
from patmine.summaries.slim import slim

_DEFAULT_CANDIDATES = 100_000


def by_slim(baskets: Baskets, query: dict[str, Any], run: Run) -> CodeTable:
    """Learn a table from the unions of its own members."""
    cover, max_size = Cover(baskets), min(query.get("max_size", baskets.longest), baskets.longest)
    min_count = min(query.get("min_count", 1), len(baskets) + 1)
    return _learned(cover, slim(cover, min_count, max_size, run), baskets, query, run)


def by_krimp(baskets: Baskets, query: dict[str, Any], run: Run) -> CodeTable:
    """Learn a table from the frequent sets or, with no threshold, the most frequent closed ones."""
    limits = {name: query.get(name) for name in ("kind", "min_count", "max_size")}
    top = None if "min_count" in query else _DEFAULT_CANDIDATES
    found = mined(baskets, run, 0.5, top=top, min_size=min(2, query.get("max_size", 2)), **limits)
    found = found.filter("size > 1")
    cover, counts = Cover(baskets), found.counts["count"]
    table = _learned(cover, krimp(cover, found.parts["pattern"], counts), baskets, query, run)
    remarks = table.origin.remarks
    if len(found) == top:
        remarks = [
            *remarks,
            f"No threshold was given, so the candidates were the {top:,} most frequent, down to a "
            f"count of {counts.min():,}. `min_count=` asks for others.",
        ]
    stopped_by = run.stopped_by or found.origin.stopped_by
    return replace(table, origin=replace(table.origin, remarks=remarks, stopped_by=stopped_by))


def _learned(
    cover: Cover, steps: Iterator[None], baskets: Baskets, query: dict[str, Any], run: Run
) -> CodeTable:
    def has_room(_: None) -> bool:
        run.found = len(cover)
        return len(cover) != query.get("top")

    list(run.results(Steps(takewhile(has_room, steps), None), lambda _: None, is_sliced=True))
    used = np.flatnonzero(cover.state.usages[: len(cover.slots)])
    return CodeTable.of(cover.slots.take(used), baskets, query, run).sort()
