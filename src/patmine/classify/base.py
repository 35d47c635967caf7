"""What the estimators share: reading `X` as a table, and the way from scores to decisions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from patmine.classify.classes import checked_costs, checked_labels, checked_weights
from patmine.contrast.groups import Groups
from patmine.core.arrays import Array
from patmine.core.errors import InputError, counted, listed
from patmine.core.options import whole_number
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.io.table import read_like, read_table

# For each row, the texts of some patterns, each with its weight.
Reasons: TypeAlias = list[list[tuple[str, float]]]

_PRIOR_SHARE = 1e-6  # enough to settle ties, and to outweigh the rounding of sums
_DEFAULT = "No pattern speaks for it, so this is the default class."
_FAVOURED = "No pattern speaks for it, but the class weights or the costs favour it."


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `X` is a frame, a matrix, records, named columns or a `Table`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _first_table(self, X: Any) -> Table:
        """Read the rows to learn from, and note their columns."""
        table = read_table(self._checked(X, is_first=True))
        self._texts = [name for name, dtype in table.frame.schema.items() if dtype == pl.Enum]
        return replace(table, wording=replace(table.wording, keeps_giveaways=True))

    def _table_like(self, X: Any, vocabulary: Vocabulary) -> Table:
        """Read new rows, for conditions that were made from the first."""
        return read_like(self._checked(X, is_first=False), vocabulary, self._texts)

    def _checked(self, X: Any, *, is_first: bool) -> Any:
        X = X.collect() if isinstance(X, pl.LazyFrame) else X
        if is_records(X):
            X = {name: [row.get(name) for row in X] for name in self._record_names(X, is_first)}
        is_frame = hasattr(X, "columns") or (isinstance(X, dict) and not issparse(X))
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or the numbers beside texts would become texts
        cells = validate_data(
            self,
            _heading(X) if is_frame and isinstance(X, Table | dict) else X,
            reset=is_first,
            skip_check_array=is_frame,
            dtype=None,
            ensure_all_finite=False,
        )
        if is_first:
            self._names = list(getattr(X, "columns", X)) if is_frame else None
        if is_frame and self._names is not None:
            return X
        # Where one side has no names, the columns are matched by position.
        cells = np.asarray(cells, object) if is_frame else cells
        return dict(zip(map(str, self._names), cells.T, strict=True)) if self._names else cells

    def _record_names(self, rows: Any, is_first: bool) -> list[Any]:
        """List the columns of rows that are mappings, in which a gap may have no key."""
        known = [] if is_first else self._names or []
        return [*dict.fromkeys(chain(known, *rows))]


class ScoringClassifier(ClassifierMixin, TableEstimator, ABC):  # type: ignore[misc]
    """A classifier that gives each class a score. A subclass takes `class_weight` and `costs`.

    Ties, and rows with no score, go to the larger class and then to the first.
    """

    class_weight: Any
    costs: Any

    @abstractmethod
    def _learn(self, groups: Groups) -> None:
        """Learn from a table whose rows have the classes of `classes_`, and set `patterns_`."""

    @abstractmethod
    def _scores(self, table: Table) -> Array:
        """Return numbers from 0 up, of the rows by the classes."""

    @abstractmethod
    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        """Name up to `top` patterns that speak for each row's class, the weightiest first."""

    def _read(self, X: Any) -> Table:
        check_is_fitted(self)
        return self._table_like(X, self._vocabulary)

    @property
    def _vocabulary(self) -> Vocabulary:
        """The conditions that new rows are read for."""
        vocabulary: Vocabulary = self.patterns_.vocabulary
        return vocabulary

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of `X`, whose classes are in `y`."""
        table, labels = self._first_table(X), checked_labels(y)
        if len(labels) != len(table):
            raise InputError(f"y has {counted(len(labels), 'class label')}, for {table.summary}.")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {listed(self.classes_.tolist())}.")
        self.class_prior_ = np.bincount(codes) / len(codes)
        groups = Groups(table, None, self.classes_.tolist(), codes)
        self._class_weights = checked_weights(self.class_weight, groups)
        self._costs = checked_costs(self.costs, groups.names)
        self._learn(groups)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return each class's share of the weighted scores, or of the rows if there is no score."""
        return self._weighted(self._shares(self._read(X)))

    def predict(self, X: Any) -> Array:
        """Return the class with the highest score or, with `costs`, the least expected cost."""
        codes = self._decided(self.predict_proba(X))
        classes: Array = self.classes_[codes]
        return classes

    def explain(self, X: Any, top: int = 3) -> pl.DataFrame:
        """Return each row's `prediction`, with up to `top` of the `patterns` behind it.

        Where there is none, `is_default` is true and the `reason` says so.
        """
        plain = self._shares(table := self._read(X))
        codes = self._decided(shares := self._weighted(plain))
        reasons = self._reasons(table, codes, whole_number("top", top, 1))
        prediction = pl.Series(self.classes_.tolist()).gather(codes)
        first = {"prediction": prediction, "probability": shares[np.arange(len(codes)), codes]}
        is_swayed = pl.Series(codes != plain.argmax(axis=1)) & pl.col("is_default")
        reason = pl.when(is_swayed).then(pl.lit(_FAVOURED)).otherwise("reason")
        return explanation(first, reasons, _DEFAULT).with_columns(reason=reason)

    def _shares(self, table: Table) -> Array:
        shares: Array = shares_of(self._scores(table)) + _PRIOR_SHARE * self.class_prior_
        return shares

    def _weighted(self, shares: Array) -> Array:
        return shares_of(shares * self._class_weights)

    def _decided(self, shares: Array) -> Array:
        codes: Array = (shares if self._costs is None else -shares @ self._costs).argmax(axis=1)
        return codes


def explanation(first: dict[str, Any], reasons: Reasons, default: str) -> pl.DataFrame:
    """Add the columns of `explain` to its first ones. `default` is the reason where none is."""
    texts = [[text for text, _ in row] for row in reasons]
    weights = [[weight for _, weight in row] for row in reasons]
    return pl.DataFrame(
        {
            **first,
            "reason": [" and ".join(row) or default for row in texts],
            "patterns": pl.Series(texts, dtype=pl.List(pl.String)),
            "weights": pl.Series(weights, dtype=pl.List(pl.Float64)),
            "is_default": [not row for row in texts],
        }
    )


def shares_of(amounts: Array, axis: int = 1) -> Array:
    """Divide amounts by their sums along an axis. Zeros stay zeros."""
    totals = amounts.sum(axis=axis, keepdims=True)
    shares: Array = amounts / np.where(totals > 0, totals, 1)
    return shares


def is_records(X: Any) -> bool:
    """Say whether `X` is a list with a mapping for each row."""
    return isinstance(X, list | tuple) and bool(X) and all(isinstance(row, Mapping) for row in X)


def _heading(X: Any) -> pl.DataFrame:
    """Return a frame with the same columns, from which scikit-learn can take their names."""
    return pl.DataFrame({str(name): [0] for name in getattr(X, "columns", X)})
