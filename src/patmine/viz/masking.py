"""Keeping small counts out of a report."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.core.options import whole_number
from patmine.patterns.base import Patterns

_COUNTING = re.compile(r"count(?:$|_|\()|usage|exceptions")
_WHOLE_NUMBER = re.compile(r"(?<![\d.,])\d+(?![.,]?\d)")
# The cells of a pattern's table that a reader could work out, for the facts that a result holds.
_CELLS = {
    "count": ("count", "rows - count"),
    "count_target": (
        "count_target",
        "count_other",
        "rows_target - count_target",
        "rows_other - count_other",
    ),
    "antecedent_count": (
        "antecedent_count - count",
        "consequent_count - count",
        "rows - antecedent_count - consequent_count + count",
    ),
}


class Mask(NamedTuple):
    """The count below which a pattern is `dropped`, and that `below` which any is hidden."""

    dropped: int
    below: int

    @classmethod
    def of(cls, below: int | None) -> "Mask":
        """Check the user's option. By default only the patterns that may spell a row go."""
        return cls(2, 1) if below is None else cls(*[whole_number("mask_below", below, 1)] * 2)

    def hides(self, counts: Array | int) -> Array:
        """Say which counts are small. A count of 0 is about no one."""
        return np.logical_and(np.greater(counts, 0), np.less(counts, self.below))

    def text(self, count: int) -> str:
        """Write a count, or that it is small."""
        return f"< {self.below:,}" if self.hides(count) else f"{count:,}"

    def touches(self, found: Patterns) -> Array:
        """Say which patterns have figures that give a small count away."""
        is_touched = np.zeros(len(found), bool)
        if self.below > 1:
            cells = [cell for fact, own in _CELLS.items() if fact in found.counts for cell in own]
            for cell in [*cells, *filter(is_count, [*found.measures, *found.earlier])]:
                is_touched |= self.hides(found.column(cell))
            is_touched |= self.hides(_mined_exceptions(found))
        return is_touched

    def listed(self, found: Patterns) -> Patterns:
        """Drop the patterns of a few rows, which would describe them, and all else that may."""
        if not found.knows_rows:
            if self.below > 1:
                raise OptionError(
                    "The counts of a private result are noisy, and need no `mask_below=`."
                )
            return found
        # An evaluated pattern still describes the rows that it was mined from.
        now = found.counts.get("text_count", found.counts["count"])
        mined = found.earlier.get("mined_text_count", found.earlier.get("mined_count", now))
        counts = np.array([now, mined, found.counts.get("rarest_count", now)])
        is_kept = ((counts == 0) | (counts >= self.dropped)).all(0)
        kept = found if is_kept.all() else found.take(np.flatnonzero(is_kept))
        if self.below == 1:
            return kept
        sizes = [found.n_rows, *(found.counts.get(n, ()) for n in ("rows_target", "rows_other"))]
        if any(self.hides(size).any() for size in sizes):  # type: ignore[arg-type]
            raise OptionError(
                f"The data, or a class, has fewer than {counted(self.below, 'row')}, which every "
                "figure would give away. Lower `mask_below=`, or merge the small classes."
            )
        remarks = [
            remark
            for remark in found.origin.remarks
            if not any(self.hides(int(number)) for number in _WHOLE_NUMBER.findall(remark))
        ]
        origin = replace(found.origin, why_empty=None, remarks=remarks)
        return replace(kept, data=None, origin=origin)


def _mined_exceptions(found: Patterns) -> Array | int:
    """Return the exceptions in the mined data, which an evaluated result's confidence tells."""
    if not {"mined_count", "mined_confidence"} <= found.earlier.keys():
        return 0
    count, confidence = found.earlier["mined_count"], found.earlier["mined_confidence"]
    given = count / np.maximum(confidence, 1e-12) if "antecedent" in found.parts else count
    return np.asarray(given * (1 - confidence)).round()


def is_count(measure: str) -> bool:
    """Say whether a column counts rows."""
    return _COUNTING.search(measure) is not None
