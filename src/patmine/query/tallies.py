"""Tallies: a pattern's count in the low half of a word, and that in the target class above it."""

from typing import NamedTuple

from patmine.core.arrays import Array, Int64s
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW


class Found(NamedTuple):
    """Patterns and their tallies."""

    patterns: Ragged
    tallies: Int64s


def counts_by_class(tallies: Int64s) -> dict[str, Array]:
    """Unpack tallies into the facts of a contrast."""
    count, inside = tallies & LOW, tallies >> 32
    return {"count": count, "count_target": inside, "count_other": count - inside}
