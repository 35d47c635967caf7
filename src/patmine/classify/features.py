"""Patterns of any language as columns, for any other estimator."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from patmine.classify.base import TableEstimator, is_records
from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import choice
from patmine.data.table import Table
from patmine.patterns.base import Patterns

_PLAIN_TOP = 100


@dataclass(eq=False, repr=False)
class PatternFeatures(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Mine the training rows, and turn any rows into a sparse matrix of the patterns they match.

    `X` is a frame or a matrix, or a list with a basket, a sequence or a graph for each row.

    Parameters
    ----------
    miner
        A function such as `mine_sequences`, or its name without ``mine_``. If it takes a `target`,
        it is given `y`. By default contrasts or, with no `y`, the 100 commonest itemsets.
    mining
        The miner's keywords.

    Attributes
    ----------
    patterns_
        A pattern for each column, counted in the training rows. They do not hold those rows.
    """

    miner: str | Callable[..., Patterns] = "auto"
    mining: dict[str, Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Mine the rows of `X`, with their targets in `y`."""
        is_plain = self.miner == "auto" and y is None
        mine = self.miner if callable(self.miner) else _miner(self.miner, is_plain)
        keywords = {"top": _PLAIN_TOP} if is_plain and not self.mining else {}
        if y is not None and "target" in inspect.signature(mine).parameters:
            keywords["target"] = np.asarray(y)  # type: ignore[assignment]
        self._is_table = _is_table(X)
        data = self._first_table(X) if self._is_table else _listed(X)
        found = mine(data, **keywords | (self.mining or {}))
        if not isinstance(found, Patterns):
            raise OptionError(f"`miner=` must return patterns, not {quoted(type(found))}.")
        held = dict.fromkeys({"data", "counter"} & vars(found).keys())
        self.patterns_ = replace(found, **held)  # type: ignore[arg-type]
        return self

    def transform(self, X: Any) -> csr_array:
        """Return a matrix, of the rows by the patterns, with 1 for each match."""
        check_is_fitted(self)
        data = self._table_like(X, self.patterns_.vocabulary) if self._is_table else _listed(X)
        matrix = self.patterns_.transform(data)
        if matrix.shape[0] != len(data):
            raise InputError(
                f"X has {counted(len(data), 'row')}, which the reader took for "
                f"{matrix.shape[0]:,}. Give a list with one basket, sequence or graph for each."
            )
        return matrix.astype(np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the text of each pattern."""
        check_is_fitted(self)
        parts = self.patterns_.to_text().select(self.patterns_.part_names).rows()
        return np.array([" -> ".join(map(str, row)) for row in parts], object)


def _miner(name: str, is_plain: bool) -> Callable[..., Patterns]:
    patmine = importlib.import_module("patmine")  # by name: miners live on any floor
    known = [own.removeprefix("mine_") for own in patmine.__all__ if own.startswith("mine_")]
    if choice("miner", name, ["auto", *known]) == "auto":
        name = "itemsets" if is_plain else "contrasts"
    mine: Callable[..., Patterns] = getattr(patmine, f"mine_{name}")
    return mine


def _is_table(X: Any) -> bool:
    """Tell frames and matrices from lists. Lists of fractions can only be a matrix."""
    if isinstance(X, list | tuple):
        is_matrix = bool(X) and isinstance(X[0], list | tuple) and float in map(type, X[0])
        return is_matrix or is_records(X)
    if getattr(X, "ndim", None) == 1 or hasattr(X, "to_list"):
        return not len(X) or np.isscalar(next(iter(X)))
    return isinstance(X, Table | dict | pl.LazyFrame) or any(
        hasattr(X, n) for n in ("shape", "__array__")
    )


def _listed(X: Any) -> Any:
    """Return a column of a frame, or an array of objects, as a list."""
    return X.to_list() if hasattr(X, "to_list") else list(X) if isinstance(X, np.ndarray) else X
