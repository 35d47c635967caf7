"""A few weighted patterns, whose sum is the log-odds of a class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.sparse import csc_array
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from patmine.classify.matching import match_matrix, vote_sums
from patmine.classify.mined import SummingClassifier, for_own_class
from patmine.contrast.groups import Groups
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.options import whole_number
from patmine.data.table import Table

_MOST_CANDIDATES = 2000
_MOST_ROWS = 1 << 14  # that choose the patterns; all rows weigh them
_STEP = 0.15
_STEPS_A_PATTERN = 20
_COST_OF_A_CONDITION = 0.1
_MOST_OVERLAP = 0.85  # the Jaccard index of two patterns' rows
_LEAST_Z = 1.0
_RIDGE = 3.0
_LEAST_WEIGHT = 0.05
_FOLDS = 3
_LEAST_SCALE = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class PatternClassifier(SummingClassifier):
    """A short list of patterns with weights, which gives calibrated probabilities.

    Each pattern that a row matches adds its weight to the log-odds of its class. `MinedClassifier`
    describes the other parameters.

    Parameters
    ----------
    max_patterns
        The most patterns in the list.

    Attributes
    ----------
    weights_
        Of `patterns_`, all above 0.
    intercepts_
        What each class starts from.

    Examples
    --------
    >>> plans = {"plan": ["basic", "plus"] * 20}
    >>> model = PatternClassifier().fit(plans, ["leaves", "stays"] * 20)
    >>> model.explain({"plan": ["basic"]}).select("prediction", "reason").row(0)
    ('leaves', '{plan = basic}')
    """

    max_patterns: int = 30
    miner: str | Callable[[Any], Contrasts] = "hrfm"
    min_growth: float | None = 1.2

    def scorecard(self) -> pl.DataFrame:
        """Return the whole model but for `intercepts_`: each pattern, its class and its weight."""
        check_is_fitted(self)
        frame: pl.DataFrame = self.patterns_.to_text()
        weights = pl.Series("weight", self.weights_)
        return frame.select("pattern", "class", weights, "count", "confidence")

    def _weigh(self, found: Contrasts, groups: Groups) -> Contrasts:
        # On matrices this small, the threads of BLAS only wait for each other.
        with threadpool_limits(1, "blas"):
            found, weights, intercepts = self._list(found, groups)
            scale, shifts = self._calibration(groups)
        self.weights_, self.intercepts_ = scale * weights, scale * intercepts + shifts
        return super()._weigh(found, groups)

    def _votes(self, found: Contrasts, groups: Groups) -> Array:
        return for_own_class(found, self.weights_)

    def _scores(self, table: Table) -> Array:
        scores: Array = softmax(super()._scores(table) + self.intercepts_, axis=1)
        return scores

    def _list(self, found: Contrasts, groups: Groups) -> tuple[Contrasts, Array, Array]:
        """Choose patterns, and return them with their weights and the intercepts."""
        n_classes, most = len(groups.names), whole_number("max_patterns", self.max_patterns, 1)
        best = found.order(["wracc"], canonical=True)
        places = _within_classes(found.counts["class"][best], best, _MOST_CANDIDATES // n_classes)
        found = found.take(np.concatenate(places))
        rows = np.concatenate(self._dealt(groups, _MOST_ROWS // n_classes))
        found = found.take(_stagewise(found, groups.take(rows), most))
        patterns, rows = np.nonzero(match_matrix(found, groups.data))
        cells = (
            np.ones(len(rows)),
            (found.counts["class"][patterns] * len(groups.codes) + rows, patterns),
        )
        design = csc_array(cells, shape=(len(groups.codes) * n_classes, len(found)))
        kept = np.flatnonzero(_regression(design, groups, 0.0, _RIDGE)[0] > _LEAST_WEIGHT)
        weights, intercepts = _regression(design[:, kept], groups, _LEAST_WEIGHT, _RIDGE)
        order = np.lexsort([-weights, found.counts["class"][kept]])
        found = found.take(kept[order])
        origin = replace(found.origin, selected=True)
        return replace(found, origin=origin, is_ordered=True), weights[order], intercepts

    def _calibration(self, groups: Groups) -> tuple[float, Array]:
        """Find how far to trust the log-odds, from lists that were made without each row."""
        if groups.sizes.min() < _FOLDS:
            return 1.0, np.zeros(len(groups.names))
        rows = np.concatenate(self._dealt(groups, len(groups.codes)))
        odds = np.empty((len(rows), len(groups.names)))
        for fold in range(_FOLDS):
            held = np.sort(rows[fold::_FOLDS])
            rest, table = groups.take(np.setdiff1d(rows, held)), groups.data.take(held)
            found, weights, intercepts = self._list(self._candidates(rest), rest)
            assert isinstance(table, Table)
            odds[held] = vote_sums(found, table, for_own_class(found, weights)) + intercepts
        (scale,), shifts = _regression(odds.T.reshape(-1, 1), groups, _LEAST_SCALE, 1 / _RIDGE)
        return scale, shifts

    def _dealt(self, groups: Groups, most: int) -> list[Array]:
        rows = np.random.default_rng(self.seed).permutation(len(groups.codes))
        return _within_classes(groups.codes[rows], rows, most)


def _within_classes(classes: Array, members: Array, most: int) -> list[Array]:
    return [members[classes == code][:most] for code in range(classes.max(initial=0) + 1)]


def _stagewise(found: Contrasts, groups: Groups, most: int) -> Array:
    """Raise the weight of the most useful pattern a little, until one too many would be needed.

    The classes count alike, so that a rare one gets its patterns. Short and narrow patterns are
    preferred, and one with nearly the rows of another is passed over. Such small steps come close
    to the lasso.
    """
    matches, classes = match_matrix(found, groups.data).astype(np.float32), found.counts["class"]
    n_classes, is_used = len(groups.names), np.zeros(len(found), bool)
    truth = np.arange(n_classes)[:, None] == groups.codes
    weights = len(groups.codes) / (n_classes * groups.sizes[groups.codes])
    shares = (matches @ weights.astype(np.float32) / len(weights)).clip(1e-6, 1 - 1e-6)
    costs = (shares * (1 - shares)) ** 0.25 * (
        1 + _COST_OF_A_CONDITION * (found.column("size") - 1)
    )
    blocks = np.split(matches, np.searchsorted(classes, range(1, n_classes)))
    odds, counts = np.zeros(truth.shape), matches.sum(axis=1)
    for _ in range(_STEPS_A_PATTERN * min(most, len(found))):
        odds -= np.log(softmax(odds, axis=0) @ weights)[:, None]
        chances = softmax(odds, axis=0)
        residuals = (weights * (truth - chances)).astype(np.float32)
        slopes = np.concatenate([b @ r for b, r in zip(blocks, residuals, strict=True)])
        best = int((slopes / costs).argmax())
        own = chances[classes[best]]
        curvature = matches[best] @ (weights * own * (1 - own))
        is_spent = np.isinf(costs[best]) or slopes[best] <= _LEAST_Z * np.sqrt(curvature)
        if is_spent or (not is_used[best] and is_used.sum() == most):
            break
        if not is_used[best]:
            both = matches @ matches[best]
            is_twin = both > _MOST_OVERLAP * (counts + counts[best] - both)
            is_used[best] = True
            costs[is_twin & ~is_used] = np.inf
        odds[classes[best]] += min(_STEP, slopes[best] / (curvature + 1)) * matches[best]
    return np.flatnonzero(is_used)


def _regression(design: Any, groups: Groups, least: float, ridge: float) -> tuple[Array, Array]:
    """Fit weights of at least `least`, and intercepts. `design` has a line by class and row."""
    truth, count = groups.codes == np.arange(len(groups.names))[:, None], design.shape[1]

    def loss(point: Array) -> tuple[float, Array]:
        weights = point[:count]
        logarithms = log_softmax(
            (design @ weights).reshape(truth.shape) + point[count:, None], axis=0
        )
        excess = np.exp(logarithms) - truth
        slopes = np.append(design.T @ excess.ravel() + ridge * weights, excess.sum(axis=1))
        return ridge / 2 * weights @ weights - np.vdot(logarithms, truth), slopes

    start = np.append(np.full(count, least), np.log(groups.sizes))
    bounds = [(least, None)] * count + [(None, None)] * len(truth)
    point = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return point[:count], point[count:] - point[count:].mean()
