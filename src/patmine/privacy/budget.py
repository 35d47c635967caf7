"""OpenDP's noise and selection, with the budget that OpenDP itself says they spend."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from patmine.core.arrays import Array, int64s
from patmine.core.errors import OptionError, import_extra, quoted
from patmine.core.options import not_negative

_SPARE = 1e-9  # of each share, so that rounding never passes the budget
_LEAST, _MOST = 1e-6, 700


def checked_epsilon(epsilon: Any) -> float:
    """Return a budget."""
    if not _LEAST <= not_negative("epsilon", epsilon) <= _MOST:
        raise OptionError(f"`epsilon=` is from {_LEAST:g} to {_MOST}, not {quoted(epsilon)}.")
    return float(epsilon)


class Budget:
    """All that leaves the data passes through here. A sensitivity is for one row.

    Parameters
    ----------
    max_rows
        The rows that one person adds.
    """

    def __init__(self, epsilon: float, max_rows: int) -> None:
        self.epsilon, self._max_rows, self._spent = checked_epsilon(epsilon), max_rows, [0.0]
        self._dp = import_extra("opendp.prelude", "privacy", "opendp")
        self._dp.enable_features("contrib")
        self._integers = self._dp.vector_domain(self._dp.atom_domain(T="i64"))

    def best(
        self, scores: Array, k: int, share: float, sensitivity: int, *, only_rise: bool
    ) -> Array:
        """Choose the places of about the `k` highest scores."""
        dp, k = self._dp, min(k, len(scores))
        metric = dp.linf_distance(T="i64", monotonic=only_rise)

        def mechanism(scale: float) -> Any:
            return dp.m.make_noisy_top_k(self._integers, metric, dp.max_divergence(), k, scale)

        return self._released(mechanism, scores, share, sensitivity)

    def noisy(self, counts: Array, share: float, sensitivity: int) -> Array:
        """Add integer noise to counts that one row changes by `sensitivity` in all."""
        dp = self._dp

        def mechanism(scale: float) -> Any:
            return dp.m.make_laplace(self._integers, dp.l1_distance(T="i64"), scale)

        return self._released(mechanism, counts, share, sensitivity)

    def _released(
        self, mechanism: Callable[[float], Any], values: Array, share: float, sensitivity: int
    ) -> Array:
        # The loss is inversely proportional to the scale.
        distance = sensitivity * self._max_rows
        measurement = mechanism(
            mechanism(1.0).map(distance) / (share * self.epsilon * (1 - _SPARE))
        )
        self._spent.append(measurement.map(distance))
        if math.fsum(self._spent) > self.epsilon:
            raise RuntimeError("The shares of the privacy budget add up to more than all of it.")
        return np.array(measurement(int64s(values)), np.int64)
