"""Checking the classes of the rows, and the weights and costs that a user gives them."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from patmine.contrast.groups import Groups
from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed, quoted


def checked_labels(y: Any) -> Array:
    """Return the class of each row, in the type that it was given in."""
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise InputError(f"y is the class of each row, not a name. Take {quoted(y)} out of X.")
    # scikit-learn makes floats of pandas' nullable integers and Booleans, and refuses objects.
    labels: Array = column_or_1d(y.to_numpy() if hasattr(y, "iloc") else y, warn=True)
    if labels.dtype == object and all(isinstance(v, Real | np.bool_) for v in labels):
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "fO" and any(
        str(v) in ("None", "nan", "<NA>") and not isinstance(v, str) for v in set(labels.tolist())
    ):
        raise InputError("y has missing values (None or NaN). Leave those rows out.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError("y holds infinity, which is not a class.")
    check_classification_targets(labels)
    return labels


def checked_weights(weights: Any, groups: Groups) -> Array:
    """Return a weight for each class, from None, "balanced" or a mapping."""
    if isinstance(weights, str) and weights == "balanced":
        return np.asarray(groups.sizes.mean() / groups.sizes)
    given = {} if weights is None else weights
    if not isinstance(given, Mapping) or not all(
        isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in given.values()
    ):
        raise OptionError(
            f'`class_weight=` is "balanced", or maps classes to numbers from 0 up. It is not '
            f"{quoted(weights)}."
        )
    checked = np.ones(len(groups.names))
    # A fold may lack a rare class, so a spare name is no slip if every class has a weight.
    for name in groups.names if given.keys() >= set(groups.names) else given:
        checked[groups.code_of(name)] = given[name]
    if not checked.any():
        raise OptionError("`class_weight=` is 0 for every class.")
    return checked


def checked_costs(costs: Any, classes: list[Any]) -> Array | None:
    """Return the costs as a matrix, by true and then predicted class."""
    if costs is None:
        return None
    try:
        matrix = np.array(costs, float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (len(classes), len(classes)) or not np.isfinite(matrix).all():
        raise OptionError(
            f"`costs=` has a row for each true class and a column for each predicted one, in the "
            f"order {listed(classes)}. It is not {quoted(costs)}."
        )
    return matrix
