"""Learning a code table from baskets, by Krimp or by SLIM."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile
from typing import Any

import numpy as np

from patmine.core.run import Run
from patmine.core.tasks import Steps
from patmine.data.baskets import Baskets
from patmine.summaries.candidates import mined
from patmine.summaries.code_table import CodeTable, compression
from patmine.summaries.cover import Cover
from patmine.summaries.covering import WORK
from patmine.summaries.krimp import krimp
from patmine.summaries.slim import slim

_DEFAULT_CANDIDATES = 100_000
_MOST_RESTARTS = 8
_PATIENCE = 3
_RESTART_NANOSECONDS = 500_000_000
_NOTICEABLE_BITS = 1e-6


def by_slim(baskets: Baskets, query: dict[str, Any], run: Run) -> CodeTable:
    """Learn a table from the unions of its own members."""
    cover, max_size = Cover(baskets), min(query.get("max_size", baskets.longest), baskets.longest)
    min_count = min(query.get("min_count", 1), len(baskets) + 1)
    search = partial(slim, min_count=min_count, max_size=max_size, run=run)
    restarts = _restarted(cover, search, baskets, query.get("restarts", 0), query.get("seed", 0))
    return _learned(cover, chain(search(cover), restarts), baskets, query, run)


def _restarted(
    cover: Cover, search: Callable[[Cover], Iterator[None]], baskets: Baskets, times: Any, seed: int
) -> Iterator[None]:
    """Drop a random half of the patterns and search on, some times. Keep what comes out shorter.

    No single change leads away from the long patterns that a greedy search took early.
    """

    def total(table: Cover) -> float:
        state, slots = table.state, slice(len(table.slots))
        whole = compression(state.usages[slots], state.standard[slots], baskets.item_counts)
        return whole.figures["total_bits"]

    patience = _PATIENCE if times == "auto" else times
    if times == "auto":
        times = min(_MOST_RESTARTS, _RESTART_NANOSECONDS // (cover.state.scalars[WORK] + 1))
    random, failures = np.random.default_rng(seed), 0
    for _ in range(times):
        trial = cover.copy()
        for slot in cover.state.order[: len(cover)][random.random(len(cover)) < 0.5].tolist():
            trial.remove(slot, commits=True)
        yield from search(trial)
        if total(trial) < total(cover) - _NOTICEABLE_BITS:
            cover.state, failures = trial.state, 0
        elif (failures := failures + 1) == patience:
            return
        yield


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
