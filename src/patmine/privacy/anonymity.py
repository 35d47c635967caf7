"""k-anonymity, l-diversity and t-closeness, of a table and of any division of its rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted, listed
from patmine.core.options import several, whole_number
from patmine.data.table import Table
from patmine.io.table import read_table

MISSING = -1


class Secret(NamedTuple):
    """A sensitive column: the rank of each row's value, and the share of each rank."""

    codes: Array
    shares: Array
    is_ordered: bool

    @classmethod
    def of(cls, column: pl.Series) -> Secret:
        """Rank a column. Numbers and dates are ordered."""
        codes = ranks_of(column)
        counts = np.bincount(codes[codes != MISSING])
        if not len(counts):
            raise OptionError(f"The sensitive column {listed([column.name])} has no values.")
        return cls(codes, counts / counts.sum(), is_ordered(column))


class Mixture:
    """The sensitive values within each class. A missing one does not count.

    A class with none but missing ones tells that of all its rows, and is as bad as can be.
    """

    def __init__(self, secret: Secret, rows: Array | slice, classes: Array, n_classes: int) -> None:
        codes, self._secret, self._n_classes = secret.codes[rows], secret, n_classes
        keys = (classes * len(secret.shares) + codes)[codes != MISSING]
        keys, self._counts = np.unique(keys, return_counts=True)
        self._classes, self._codes = np.divmod(keys, len(secret.shares))
        self._sizes = self._summed(self._counts)
        self._shares = self._counts / self._sizes[self._classes]

    def distinct(self) -> Array:
        """Count the different values."""
        return self._summed(None)

    def entropy(self) -> Array:
        """Return the greatest l for which the entropy is at least log l."""
        entropies = -self._summed(self._shares * np.log(self._shares))
        return np.where(self._sizes, np.exp(entropies), 0)

    def recursive(self, l: int) -> Array:
        """Return the commonest value's count over those from the l-th on, which c must exceed."""
        counts = self._counts[np.lexsort([-self._counts, self._classes])]
        places = np.arange(len(counts)) - self._classes.searchsorted(self._classes)
        first, tail = self._summed(counts * (places == 0)), self._summed(counts * (places >= l - 1))
        return np.where(tail > 0, first / np.maximum(tail, 1), np.inf)

    def distance(self) -> Array:
        """Return the earth mover's distance to the whole table's values."""
        whole = self._secret.shares
        if self._secret.is_ordered:
            return np.where(self._sizes, self._ordered_distance(whole), 1)
        excess = np.maximum(self._shares - whole[self._codes], 0)
        return np.where(self._sizes, self._summed(excess), 1)

    def _ordered_distance(self, whole: Array) -> Array:
        # From one of its values to the next, a class's cumulative share stands still.
        rising = whole.cumsum()
        areas, total = np.append(0, rising.cumsum()), self._counts.cumsum()
        firsts = self._classes.searchsorted(self._classes)
        levels = (total - (total - self._counts)[firsts]) / self._sizes[self._classes]
        starts = self._codes
        stops = np.where(np.diff(self._classes, append=-1), len(whole), np.roll(starts, -1))
        turns = np.clip(rising.searchsorted(levels), starts, stops)
        gaps = (
            levels * (2 * turns - starts - stops) + areas[starts] + areas[stops] - 2 * areas[turns]
        )
        before = areas[starts] * (firsts == np.arange(len(starts)))
        return self._summed(gaps + before) / max(len(whole) - 1, 1)

    def _summed(self, values: Array | None) -> Array:
        return np.bincount(self._classes, values, self._n_classes)


class Anonymity(NamedTuple):
    """The worst of each measure over the classes of rows with equal quasi-identifiers.

    Attributes
    ----------
    k, classes, unique_rows
        The rows of the smallest class, the number of classes, and of those that have one row.
    l, entropy_l
        Distinct and entropy l-diversity.
    c
        The table is recursive (c, l)-diverse for every greater c.
    t
        The greatest distance of a class's sensitive values from the whole table's.
    """

    k: int
    classes: int
    unique_rows: int
    l: int | None = None
    entropy_l: float | None = None
    c: float | None = None
    t: float | None = None

    @classmethod
    def of(cls, classes: Array, secrets: list[Secret], l: int | None = None) -> Anonymity:
        """Measure rows whose classes are numbered from 0, with no gap."""
        sizes = np.bincount(classes)
        measured = cls(int(sizes.min()), len(sizes), int((sizes == 1).sum()))
        if not (mixtures := [Mixture(each, slice(None), classes, len(sizes)) for each in secrets]):
            return measured
        distinct = int(min(each.distinct().min() for each in mixtures))
        return measured._replace(
            l=distinct,
            entropy_l=round(float(min(each.entropy().min() for each in mixtures)), 12),
            c=float(max(each.recursive(l or distinct).max() for each in mixtures)),
            t=round(float(max(each.distance().max() for each in mixtures)), 12),
        )

    def __str__(self) -> str:
        words = f"k = {self.k:,} over {self.classes:,} {'classes' if self.classes > 1 else 'class'}"
        words += f", with {counted(self.unique_rows, 'row')} alone" * bool(self.unique_rows)
        if self.l is None:
            return f"{words}."
        diversity = (
            f"l = {self.l:,} ({self.entropy_l:.3g} by entropy, recursive for c > {self.c:.3g})"
        )
        return f"{words}; {diversity}; t = {self.t:.3g}."


def measure_anonymity(
    data: Any, *, quasi_identifiers: Any, sensitive: Any = None, l: int | None = None
) -> Anonymity:
    """Measure how well rows hide among those with the same quasi-identifiers.

    The measures speak only of an attacker who knows no other columns, and of this release alone.

    Parameters
    ----------
    data
        A table, or anything that `read_table` takes.
    quasi_identifiers
        The columns that an attacker may know from elsewhere, such as age and postcode.
    sensitive
        The columns that must not be learned.
    l
        The l of recursive (c, l)-diversity. By default the table's distinct l.

    Examples
    --------
    >>> rows = {"age": [30, 30, 40, 40], "illness": ["flu", "gout", "flu", "flu"]}
    >>> print(measure_anonymity(rows, quasi_identifiers="age", sensitive="illness"))
    k = 2 over 2 classes; l = 1 (1 by entropy, recursive for c > 1); t = 0.25.
    """
    # A released column may mix numbers with ranges.
    as_texts = {} if isinstance(data, Table) else {"categories": several(quasi_identifiers)}
    known, secret = columns_of(read_table(data, **as_texts), quasi_identifiers, sensitive)  # type: ignore[arg-type]
    classes = ranks_of(pl.DataFrame(known).to_struct())
    return Anonymity.of(classes, [*map(Secret.of, secret)], l and whole_number("l", l, 1))


def columns_of(table: Table, quasi_identifiers: Any, sensitive: Any) -> list[list[pl.Series]]:
    """Return the columns of the two roles."""
    known, secret = (
        {
            column.name: column
            for column in (table.column(str(n), coded=True) for n in several(role))
        }
        for role in (quasi_identifiers, sensitive)
    )
    if not known:
        raise OptionError("Name the columns that others may know in `quasi_identifiers=`.")
    if both := known.keys() & secret.keys():
        raise OptionError(f"{listed(sorted(both))} cannot be a quasi-identifier and sensitive too.")
    return [[*known.values()], [*secret.values()]]


def ranks_of(column: pl.Series) -> Array:
    """Number the distinct values from 0, in rising order."""
    return (column.rank("dense").cast(pl.Int64) - 1).fill_null(MISSING).to_numpy()


def is_ordered(column: pl.Series) -> bool:
    """Say whether a column holds numbers or dates."""
    return column.dtype.is_numeric() or column.dtype.is_temporal()
