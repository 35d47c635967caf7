"""Making one result of the answers for each class, in any pattern language."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from patmine.contrast.query import ContrastQuery
from patmine.core.errors import listed
from patmine.core.run import Run
from patmine.patterns.base import MOST_SORTED
from patmine.patterns.stream import Found
from patmine.query.significance import Correction


def joined(
    parts: dict[Any, Found],
    query: ContrastQuery,
    correction: Correction,
    run: Run,
    remarks: list[str],
    why_empty: Callable[[], str],
) -> Found:
    """Put the answers of the named classes one after another, and say how the search ended."""
    is_small = sum(map(len, parts.values())) <= MOST_SORTED
    ordered = [p.sort() if is_small and not p.is_ordered else p for p in parts.values()]
    found = ordered[0].concatenate(ordered)
    remarks = [*dict.fromkeys(line for p in ordered for line in p.origin.remarks), *remarks]
    if len(found):
        remarks.append(correction.in_words(query.alpha if query.is_corrected else None))
        if not run.stopped_by and (bare := [name for name, p in parts.items() if not len(p)]):
            remarks.append(f"None was found for {listed(bare, most=5)}.")
    heuristic = query.algorithm if query.algorithm in query.heuristics else None
    origin = replace(
        found.origin,
        stopped_by=run.stopped_by or heuristic,
        why_empty=None if len(found) or run.stopped_by else why_empty(),
        remarks=remarks,
        n_tests=correction.n_tests,
    )
    return replace(found, origin=origin, is_ordered=all(p.is_ordered for p in ordered))
