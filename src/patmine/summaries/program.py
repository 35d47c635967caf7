"""Choosing k covers under constraints, as an integer program for SciPy's `milp`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run, interruptibly
from patmine.summaries.cover import distinct_rows

_INFEASIBLE = 2
_SLACK = 1e-7  # of an optimum, as a share
_BYTES_A_CELL = 150  # the solver keeps several copies


@dataclass(frozen=True)
class Constraints:
    """So many patterns, the rows that they leave `uncovered`, and that two may share."""

    k: int
    uncovered: int
    overlap: int | None


class Program:
    """A variable for each candidate, and then one for each kind of row: whether it is covered.

    Each method returns rising positions, or None if there is no such set. Of equally good sets, it
    is the first in the order of a dictionary. Out of time, it is the best so far.
    """

    def __init__(self, covers: Any, constraints: Constraints, run: Run) -> None:
        from scipy.sparse import eye_array, hstack

        firsts, self._copies = distinct_rows(Ragged(int64s(covers.indptr), covers.indices))
        self._covers = covers = covers[firsts].astype(float)
        run.check_room(_BYTES_A_CELL * covers.nnz)
        self._constraints, self._run, self._n = constraints, run, covers.shape[1]
        self._allowed = np.ones(self._n, bool)
        most = 0 if constraints.overlap == 0 else np.inf
        self._covered = np.append(np.zeros(self._n), self._copies)
        self._rules = [
            (self._padded(np.ones(self._n)), constraints.k, constraints.k),
            (hstack([covers, -eye_array(len(firsts))], format="csc"), 0, most),
            (self._covered, self._copies.sum() - constraints.uncovered, np.inf),
        ]

    def any(self) -> Array | None:
        """Meet the constraints."""
        return self._first(self._solve())

    def most_covering(self) -> Array | None:
        """Cover the most rows."""
        return self._greatest(self._covered, self._rows_covered)

    def greatest_sum(self, scores: Array) -> Array | None:
        """Make the sum of the members' scores greatest."""
        # The solver's tolerances are absolute.
        scores = scores * (1000 / (np.abs(scores).max(initial=0) or 1))
        return self._greatest(self._padded(scores), lambda chosen: scores[chosen].sum())

    def greatest_least(self, scores: Array) -> Array | None:
        """Make the least of the members' scores greatest, by bisection."""
        levels, best = np.unique(scores), None
        low, high = 0, len(levels)
        while low < high:
            middle = low if best is None else (low + high) // 2
            self._allowed = scores >= levels[middle]
            if (chosen := self._solve()) is None:
                high = middle
            else:
                best, low = chosen, int(np.searchsorted(levels, scores[chosen].min(), "right"))
        if best is not None:
            self._allowed = scores >= scores[best].min()
        return self._first(best)

    def _greatest(self, gains: Array, value_of: Callable[[Array], float]) -> Array | None:
        if (chosen := self._solve(gains)) is not None:
            value = value_of(chosen)
            self._rules.append((gains, value - _SLACK * min(max(abs(value), 1), 1e6), np.inf))
        return self._first(chosen)

    def _first(self, chosen: Array | None) -> Array | None:
        """Move each member in turn as far forward as the rules allow."""
        places, start = np.arange(self._n), 0
        for member in range(0 if chosen is None else len(chosen)):
            while chosen is not None and self._allowed[start : chosen[member]].any():
                between = self._padded((places >= start) & (places < chosen[member]))
                if (earlier := self._solve(None, (between, 1, np.inf))) is None:
                    break
                chosen = earlier
            assert chosen is not None
            self._allowed[start : chosen[member]], start = False, chosen[member] + 1
            self._rules.append((self._padded(places == chosen[member]), 1, 1))
            if self._constraints.overlap is not None:
                self._allowed &= self._clashes(chosen[member : member + 1])[0] == 0
        return chosen

    def _solve(self, gains: Array | None = None, *more: Any) -> Array | None:
        from scipy.optimize import Bounds, LinearConstraint, milp

        k, n_rows = self._constraints.k, len(self._copies)
        while k <= self._n and self._run.may_go_on() and len(usable := self._usable()) >= k:
            columns = np.append(usable, self._n + np.arange(n_rows))
            rules = [(rows[..., columns], *ends) for rows, *ends in (*self._rules, *more)]
            # Presolving pays by dropping rows. On many columns it takes longer than the search.
            options = {"mip_rel_gap": 0, "presolve": n_rows > len(usable)}
            solve = partial(
                milp,
                np.zeros(len(columns)) if gains is None else -gains[columns],
                integrality=columns < self._n,
                bounds=Bounds(0, 1),
                constraints=[LinearConstraint(*rule) for rule in rules],
                options=options | {"time_limit": max(self._run.seconds_left, 1e-3)},
            )
            answer = interruptibly(solve, 1000 * self._covers.nnz)
            if not answer.success and answer.status != _INFEASIBLE:
                self._run.stopped_by = "time_limit" if self._run.time_limit else "the solver's"
            if answer.x is None:
                return None
            chosen: Array = usable[answer.x[: len(usable)] > 0.5]
            if not self._forbid_overlaps(chosen):
                return chosen
        return None

    def _usable(self) -> Array:
        """Return the allowed candidates, less those that no disjoint others could complete."""
        usable, before = np.flatnonzero(self._allowed), -1
        k, uncovered = self._constraints.k, self._constraints.uncovered
        while self._constraints.overlap == 0 and len(usable) != before and self._run.may_go_on():
            bitsets, counts = self._bitsets[usable], int64s(self._copies @ self._covers)[usable]
            is_kept, room = np.zeros(len(usable), bool), np.empty(bitsets.shape[1], np.int64)
            test = partial(_keep_completable, bitsets, counts, self._copies, k, uncovered)
            interruptibly(partial(test, room, is_kept), len(usable) ** 2 // 16)
            usable, before = usable[is_kept], len(usable)
        return usable

    @cached_property
    def _bitsets(self) -> Int64s:
        bitsets = np.zeros((self._n, len(self._copies) // 64 + 1), np.int64)
        rows, columns = self._covers.nonzero()
        np.bitwise_or.at(bitsets, (columns, rows >> 6), 1 << int64s(rows & 63))
        return bitsets

    def _forbid_overlaps(self, chosen: Array) -> bool:
        """Add a rule for each member that shares too many rows with another, if one does.

        A rule for every pair of candidates would be too many to state beforehand.
        """
        if not self._constraints.overlap:
            return False
        clashes = self._clashes(chosen)
        at_fault = np.flatnonzero(clashes[:, chosen].any(axis=1))
        for member in at_fault:
            clashes[member, chosen[member]] = self._constraints.k
            self._rules.append((self._padded(clashes[member]), -np.inf, self._constraints.k))
        return bool(len(at_fault))

    def _clashes(self, members: Array) -> Array:
        """Mark for each member the other candidates that share too many rows with it."""
        shared = (self._covers[:, members].T * self._copies) @ self._covers
        clashes: Array = (shared.toarray() > self._constraints.overlap).astype(float)
        clashes[np.arange(len(members)), members] = 0
        return clashes

    def _rows_covered(self, chosen: Array) -> float:
        return float(self._copies @ (self._covers[:, chosen].sum(axis=1) > 0))

    def _padded(self, of_candidates: Array) -> Array:
        return np.append(of_candidates, np.zeros(len(self._copies)))


@kernel
def _keep_completable(
    bitsets: Int64s,
    counts: Int64s,
    copies: Int64s,
    k: int,
    uncovered: int,
    union: Int64s,
    is_kept: Array,
) -> None:
    """Mark the covers that leave room for k - 1 disjoint others, which reach enough rows."""
    n_rows, least = 0, 1 << 62
    for copy in copies:
        n_rows += copy
    for count in counts:
        least = min(least, count)
    for one in range(len(counts)):
        others, room = 0, n_rows - counts[one] - (k - 2) * least
        for word in range(len(union)):
            union[word] = bitsets[one, word]
        for other in range(len(counts) * (k > 1)):
            # With one other, it must take all that is left.
            if counts[other] > room or (k == 2 and counts[other] < room - uncovered):
                continue
            word = 0
            while word < len(union) and not bitsets[one, word] & bitsets[other, word]:
                word += 1
            if word == len(union):
                others += 1
                for word in range(len(union)):
                    union[word] |= bitsets[other, word]
        missed = 0
        for row in range(len(copies)):
            missed += copies[row] * (~union[row >> 6] >> (row & 63) & 1)
        is_kept[one] = others >= k - 1 and missed <= uncovered
