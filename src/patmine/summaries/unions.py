"""SLIM's way of searching, for models whose costs are worked out in Python."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from patmine.core.arrays import Array
from patmine.core.run import Run
from patmine.summaries.pairs import CHEAP_NANOSECONDS, allowed_drift

Union = TypeVar("Union")


def are_current(ranked: Array, usages: Array, work: int) -> bool:
    """Say whether usages are still near enough to those in a ranking that took some work."""
    return bool((abs(usages - ranked) <= allowed_drift(work) * ranked).all())


def keep_improving(
    candidates: Callable[[], Iterator[tuple[int, Union]]],
    improve: Callable[[Union], bool],
    work: Callable[[], int],
    run: Run,
) -> Iterator[None]:
    """Offer ranked unions until a whole pass keeps none, and pause after each that is kept.

    A refused union, known by its key, waits until the others have been tried. A ranking that took
    much `work` serves for several.
    """
    refused: set[int] = set()
    is_fresh = True
    while run.may_go_on():
        kept = 0
        for key, union in candidates():
            if key not in refused:
                refused.add(key)
                if improve(union):
                    kept += 1
                    yield
            if kept * CHEAP_NANOSECONDS > work() or not run.may_go_on():
                break
        if is_fresh and not kept:
            return
        if is_fresh := not kept:
            refused.clear()
