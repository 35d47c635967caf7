"""Estimators on code tables: a row belongs where its code is short, and is odd if it is long."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from patmine.classify.base import Reasons, ScoringClassifier, TableEstimator
from patmine.contrast.groups import Groups
from patmine.core.arrays import Array
from patmine.core.options import choice, fraction, whole_number
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.summaries.code_table import CodeTable
from patmine.summaries.cover import standard_bits
from patmine.summaries.groups import side_by_side
from patmine.summaries.mine import summarize


def _code_table(baskets: Baskets, method: Any, min_support: float | None) -> CodeTable:
    choice("method", method, ("slim", "krimp"))
    table: CodeTable = summarize(
        baskets, method=method, min_support=min_support, restarts=0, progress=False
    )
    return table


def _weightiest(table: CodeTable, baskets: Baskets, weights: Array, top: int) -> Reasons:
    """Name the codes in each row's cover that have the most weight, if it is above 0."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    named = [*zip(table.to_text()["pattern"].gather(order), weights[order].tolist(), strict=True)]
    uses = table.uses(baskets)[:, order].sorted_indices()
    rows = np.split(uses.indices, uses.indptr[1:-1])[: len(baskets)]
    return [[named[code] for code in row[:top]] for row in rows]


class CodeTableClassifier(ScoringClassifier):
    """Learns a code table for each class, and predicts the one that gives a row the shortest code.

    After van Leeuwen, Vreeken and Siebes (2006). A reason's weight is the bits that it saves.

    Parameters
    ----------
    method, min_support
        As for `summarize`: "slim" or "krimp", and the least share of a class that holds a pattern.
    class_weight, costs
        As for the other classifiers.

    Attributes
    ----------
    code_tables_
        The table of each of `classes_`.
    patterns_
        Their patterns in one result.
    """

    def __init__(
        self,
        method: str = "slim",
        min_support: float | None = None,
        class_weight: Any = None,
        costs: Any = None,
    ) -> None:
        self.method, self.min_support = method, min_support
        self.class_weight, self.costs = class_weight, costs

    def _learn(self, groups: Groups) -> None:
        assert isinstance(groups.data, Table)
        baskets = groups.data.to_baskets(groups.codes)
        members = (np.flatnonzero(groups.codes == code) for code in range(len(self.classes_)))
        self.code_tables_ = [
            _code_table(baskets.take(rows), self.method, self.min_support) for rows in members
        ]
        self.patterns_ = side_by_side(self.code_tables_, [*map(str, self.classes_)], baskets)
        self._item_counts = baskets.item_counts

    def code_lengths(self, X: Any) -> Array:
        """Return the bits of each row under each class's table."""
        return self._lengths(self._read(X))

    def _lengths(self, table: Table) -> Array:
        baskets, items = table.as_baskets(self._vocabulary), self._item_counts > 0
        return np.array([own.code_lengths(baskets, items=items) for own in self.code_tables_]).T

    def _scores(self, table: Table) -> Array:
        lengths = self._lengths(table)
        scores: Array = np.exp2(lengths.min(axis=1, keepdims=True) - lengths)
        return scores

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        baskets, standard = table.as_baskets(self._vocabulary), standard_bits(self._item_counts)
        reasons: dict[int, list[tuple[str, float]]] = {}
        for code, own in enumerate(self.code_tables_):
            rows, sets = np.flatnonzero(classes == code), own.parts["pattern"]
            saved = np.bincount(sets.owners, standard[sets.values], len(own)) - own.column("bits")
            found = _weightiest(own, baskets.take(rows), saved, top)
            reasons |= zip(rows.tolist(), found, strict=True)
        return [reasons[row] for row in range(len(classes))]


class CodeTableDetector(OutlierMixin, TableEstimator):  # type: ignore[misc]
    """Finds the rows that a code table of the training rows compresses worst.

    A value that training never saw costs as much as a code that was never used.

    Parameters
    ----------
    method, min_support
        As for `summarize`.
    contamination
        The share of the training rows that are to count as outliers.
    """

    def __init__(
        self, method: str = "slim", min_support: float | None = None, contamination: float = 0.1
    ) -> None:
        self.method, self.min_support, self.contamination = method, min_support, contamination

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what the rows of `X` have in common."""
        share = fraction("contamination", self.contamination, allow_zero=False)
        baskets = self._first_table(X).to_baskets()
        self.patterns_ = _code_table(baskets, self.method, self.min_support)
        columns = [item[0].column for item in baskets.vocabulary.conditions]
        _, places, n_items = np.unique(columns, return_inverse=True, return_counts=True)
        self._is_choice = n_items[places] > 1
        self._n_choices = int((n_items > 1).sum())
        self.offset_ = float(np.quantile(-self._lengths(baskets), share))
        return self

    def score_samples(self, X: Any) -> Array:
        """Return minus the bits of each row. The lower, the odder."""
        return -self._lengths(self._baskets(X))

    def decision_function(self, X: Any) -> Array:
        """Return the score less `offset_`, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Return -1 for an outlier, and 1 for any other row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any, top: int = 3) -> pl.DataFrame:
        """Return each row's `bits`, its values that are `unseen`, and its costliest `patterns`."""
        baskets, table = self._baskets(X), self.patterns_
        reasons = _weightiest(table, baskets, table.column("bits"), whole_number("top", top, 1))
        texts = pl.Series([[text for text, _ in row] for row in reasons], dtype=pl.List(pl.String))
        bits = self._lengths(baskets)
        columns = {"prediction": np.where(-bits < self.offset_, -1, 1), "bits": bits}
        return pl.DataFrame(columns | {"unseen": self._unseen(baskets), "patterns": texts})

    def _baskets(self, X: Any) -> Baskets:
        check_is_fitted(self)
        vocabulary = self.patterns_.vocabulary
        return self._table_like(X, vocabulary).as_baskets(vocabulary)

    def _unseen(self, baskets: Baskets) -> Array:
        return self._n_choices - baskets.row_totals(self._is_choice)

    def _lengths(self, baskets: Baskets) -> Array:
        table, items = self.patterns_, np.ones(len(baskets.vocabulary), bool)
        codes = len(items) + np.count_nonzero(table.column("size") > 1)
        longest = np.log2(max(table.column("usage").sum() + codes, 1))
        bits: Array = table.code_lengths(baskets, items=items) + self._unseen(baskets) * longest
        return bits
