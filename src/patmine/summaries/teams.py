"""Pattern teams (Knobbe and Ho 2006): the k patterns that do best together.

A row's *signature* says which members it holds. A quality is a function of the rows of each
signature and class, and is computed for all candidates for the next member at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array, int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.cover import distinct_rows
from patmine.summaries.program import Constraints


class Step(NamedTuple):
    """Some members, and each candidate for the next.

    Attributes
    ----------
    inside, outside
        By signature, class and candidate: the rows that hold the candidate, and that do not.
    hits
        The members in each signature.
    rates
        By member and class: the share of the class that holds the member.
    """

    inside: Array
    outside: Array
    hits: Array
    rates: Array


def _entropy(step: Step) -> Array:
    from scipy.special import entr

    rows = np.concatenate([step.inside, step.outside]).sum(axis=1)
    bits: Array = entr(rows / rows.sum(axis=0)).sum(axis=0) / math.log(2)
    return bits


def _newly_covered(step: Step) -> Array:
    rows: Array = step.inside[step.hits == 0].sum(axis=(0, 1))
    return rows


def _exclusive_coverage(step: Step) -> Array:
    rows: Array = _newly_covered(step) + step.outside[step.hits == 1].sum(axis=(0, 1))
    return rows


def _accuracy(step: Step) -> Array:
    rows = np.concatenate([step.inside, step.outside])
    share: Array = rows.max(axis=1).sum(axis=0) / rows.sum(axis=(0, 1))
    return share


def _hull_area(step: Step) -> Array:
    """Return the greatest area under a path from left to right, which is that of the hull."""
    own = step.inside.sum(axis=0) / (step.inside + step.outside).sum(axis=0)
    members = np.broadcast_to(step.rates[:, :, None], (len(step.rates), *own.shape))
    points = np.concatenate([[0 * own], members, [own], [0 * own + 1]]).swapaxes(0, 1)
    x, y = np.take_along_axis(points, np.lexsort(points[::-1], axis=0)[None], axis=1)
    areas = np.zeros(x.shape)
    for to in range(1, len(x)):
        areas[to] = (areas[:to] + (x[to] - x[:to]) * (y[to] + y[:to]) / 2).max(axis=0)
    area: Array = areas[-1]
    return area


class Quality(NamedTuple):
    """A team's value, and if it is known, the most that a candidate can add now or later."""

    value: Callable[[Step], Array]
    most_added: Callable[[Step, Array], Array] | None = None


QUALITIES = {
    "entropy": Quality(_entropy, lambda _, gains: gains),
    "exclusive-coverage": Quality(_exclusive_coverage, lambda step, _: _newly_covered(step)),
    "accuracy": Quality(_accuracy),
    "auc": Quality(_hull_area),
}


class Teams:
    """The searches over one matrix of covers. Each leaves the `best` team and its `value`."""

    def __init__(
        self, covers: Any, classes: Array, quality: Quality, constraints: Constraints, run: Run
    ) -> None:
        rows, width = Ragged(int64s(covers.indptr), covers.indices), covers.shape[1]
        own_class = Ragged(np.arange(len(classes) + 1), (width + classes).astype(rows.values.dtype))
        firsts, self._copies = distinct_rows(Ragged.side_by_side([rows, own_class]))
        run.check_room(16 * len(firsts) * width)
        self._covers, self._classes = covers[firsts].toarray().astype(float), classes[firsts]
        by_class = np.eye(classes.max() + 1)[self._classes] * self._copies[:, None]
        self._rates = self._covers.T @ by_class / by_class.sum(axis=0)
        self._quality, self._constraints, self._run = quality, constraints, run
        self.best: list[int] | None = None
        self.value = -math.inf

    def greedy(self) -> None:
        """Add the candidate that does most, k times."""
        team: list[int] = []
        others = np.arange(self._covers.shape[1])
        while len(team) < self._constraints.k:
            if not len(others) or (values := self._values(team, others)[0]).max() == -math.inf:
                return
            team.append(int(others[np.argmax(values > values.max() - TOLERANCE)]))
            others = self._compatible(team[-1], others[others != team[-1]])
        self.best, self.value = sorted(team), float(values.max())

    def exact(self) -> None:
        """Search all teams in the order of a dictionary, but for those that a bound rules out."""
        self.greedy()
        # The first team to equal the greedy one replaces it.
        self._bar = self.value - TOLERANCE
        self._extend([], np.arange(self._covers.shape[1]), 0.0)

    def _extend(self, team: list[int], later: Array, value: float) -> None:
        lacking = self._constraints.k - len(team)
        if len(later) < lacking or not self._run.may_go_on():
            return
        values, step = self._values(team, later)
        if lacking == 1:
            if values.max() > self._bar:
                self.best = [*team, int(later[np.argmax(values > values.max() - TOLERANCE)])]
                self.value, self._bar = float(values.max()), values.max() + TOLERANCE
            return
        most_added = self._quality.most_added
        added = most_added(step, values - value) if most_added else np.full(len(later), 1e18)
        for place, member in enumerate(later.tolist()):
            if values[place] + np.sort(added[place + 1 :])[1 - lacking :].sum() > self._bar:
                rest = self._compatible(member, later[place + 1 :])
                self._extend([*team, member], rest, values[place])

    def _compatible(self, member: int, others: Array) -> Array:
        if self._constraints.overlap is None:
            return others
        shared: Array = (self._covers[:, member] * self._copies) @ self._covers
        return others[shared[others] <= self._constraints.overlap]

    def _values(self, team: list[int], candidates: Array) -> tuple[Array, Step]:
        from scipy.sparse import csc_array

        n_rows, n_classes = len(self._copies), self._rates.shape[1]
        signatures, firsts = np.zeros(n_rows, np.int64), np.zeros(1, np.int64)
        for member in team:
            codes = 2 * signatures + self._covers[:, member]
            _, firsts, signatures = np.unique(codes, return_index=True, return_inverse=True)
        cells = (self._copies, signatures * n_classes + self._classes, np.arange(n_rows + 1))
        sums = csc_array(cells, shape=(len(firsts) * n_classes, n_rows))
        inside = (sums @ self._covers)[:, candidates].reshape(len(firsts), n_classes, -1)
        whole = np.bincount(cells[1], cells[0], sums.shape[0]).reshape(-1, n_classes, 1)
        hits = self._covers[firsts][:, team].sum(axis=1)
        step = Step(inside, whole - inside, hits, self._rates[team])
        values = self._quality.value(step)
        if len(team) + 1 == self._constraints.k:
            uncovered = step.outside[hits == 0].sum(axis=(0, 1))
            values[uncovered > self._constraints.uncovered] = -math.inf
        return values, step
