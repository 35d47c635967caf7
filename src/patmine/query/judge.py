"""A question as a check on the search: which nodes are wanted, and which may lead to such."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import raw
from patmine.core.sorting import LOW
from patmine.measures.expression import Fact
from patmine.query.question import Question
from patmine.query.selection import Selection
from patmine.query.sieve import COUNT, SIZE, Sieve, threshold, verdict

_MOST_KNOWN = 8191
_MOVING = ("count_target", "count_other", "significance_level", "events")


class Judge:
    """The sieve of a question, against the best patterns so far.

    Parameters
    ----------
    constants
        The facts that are the same for all patterns: the `rows`, and those of any classes.
    levels
        By size, the p-value that a contrast must reach. The last holds for larger sizes too.
    """

    def __init__(
        self,
        question: Question,
        selection: Selection[Any] | None,
        constants: Mapping[str, int],
        sizes: range,
        levels: Array,
    ) -> None:
        self._program = program = question.program()
        self._selection, self._sizes, self._levels = selection, sizes, levels
        rows, others = constants["rows"], constants.get("rows_other", 0)
        ranges = {
            "count": (1, rows),
            "size": (sizes.start, sizes.stop - 1),
            "events": (1, sizes.stop - 1),
        }
        ranges |= {"count_target": (1, rows - others), "count_other": (0, others)}
        ranges |= {name: (value, value) for name, value in constants.items()}
        ranges["significance_level"] = (levels.min(), levels.max())
        for fact in program.facts:
            program.set_range(fact, *ranges.get(fact.label, (np.nan, np.nan)))
        self._registers = np.array([program.facts.get(Fact(n), program.spare) for n in _MOVING])
        self._bar = int(self._registers[0] if "rows_other" in constants else COUNT)
        self._most, self._rivals, self._least = rows - others, None, 1

    def least(self) -> int:
        """Return the count in the target class below which no pattern is wanted."""
        rivals: Any = self._selection and self._selection.rivals
        if rivals is not self._rivals or self._least == 1:
            self._rivals = rivals
            self._least = threshold(self._sieve(), self._bar, self._least, self._most, 1.0)
        return self._least

    def least_from(self, size: int) -> int:
        """Return the same for the patterns of at least some size, which may have lost the ties."""
        sieve = self._sieve()
        sieve.low[SIZE] = max(size, self._sizes.start)
        return threshold(sieve, self._bar, self.least(), self._most, 1.0)

    def lower(
        self, tallies: Int64s, bounds: Int64s, sizes: Int64s, is_wanted: Array, may_grow: Array
    ) -> None:
        """Lower the masks of some nodes. Nothing that grows from one passes its `bounds`."""
        facts = tallies, bounds, sizes, self._sizes.stop - 1
        known = np.zeros((min(4 * len(sizes) + 1, _MOST_KNOWN), 3), np.int64)
        _judge(self._sieve(), self._registers, self._levels, known, *facts, is_wanted, may_grow)

    def _sieve(self) -> Sieve:
        return self._program.sieve_against(
            self._selection.rivals if self._selection else np.empty(0)
        )


@kernel
def _judge(
    sieve: Sieve,
    registers: Int64s,
    levels: Array,
    known: Int64s,
    tallies: Int64s,
    bounds: Int64s,
    sizes: Int64s,
    max_size: int,
    is_wanted: Array,
    may_grow: Array,
) -> None:
    own = raw(sieve)
    for node in range(len(sizes)):
        for is_itself in (True, False):
            mask = is_wanted if is_itself else may_grow
            if not mask[node]:
                continue
            tally = tallies[node] if is_itself else bounds[node]
            count, inside, size = tally & LOW, tally >> 32, sizes[node] + (not is_itself)
            # Nodes share few tallies, and a p-value is dear.
            case = 2 * size + is_itself
            slot = (count * 1021 + inside * 67 + case) % len(known)
            if known[slot, 0] == tally and known[slot, 1] == case:
                mask[node] = known[slot, 2]
                continue
            level, largest = levels[min(size, len(levels) - 1)], size if is_itself else max_size
            _set(own, COUNT, count if is_itself else 1, count)
            _set(own, SIZE, size, largest)
            _set(own, registers[0], inside if is_itself else 1, inside)
            _set(own, registers[1], (count - inside) * is_itself, count - inside)
            _set(own, registers[2], level * is_itself, level)
            _set(own, registers[3], 1, largest)
            mask[node] = verdict(own) < 0
            known[slot, 0], known[slot, 1], known[slot, 2] = tally, case, mask[node]


@inlined
def _set(sieve: Sieve, register: int, low: float, high: float) -> None:
    sieve.low[register], sieve.high[register] = low, high
