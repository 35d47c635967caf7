"""The likelier direction of cause between two groups of columns, after Origo.

Each binary column is compressed by a decision tree over other columns, as in Pack.
"""

from __future__ import annotations

import heapq
import math
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.options import several
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.table import read_table
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.cover import distinct_rows
from patmine.summaries.result import ones_of


class CausalDirection(NamedTuple):
    """The bits of each group alone and given the other. The shorter total names the `direction`."""

    x_bits: float
    y_bits: float
    x_given_y_bits: float
    y_given_x_bits: float

    @property
    def x_to_y(self) -> float:
        """The bits of x and then y given x, as a share of both alone."""
        return (self.x_bits + self.y_given_x_bits) / (self.x_bits + self.y_bits)

    @property
    def y_to_x(self) -> float:
        """The same, the other way round."""
        return (self.y_bits + self.x_given_y_bits) / (self.x_bits + self.y_bits)

    @property
    def direction(self) -> str:
        """One of "x -> y", "y -> x" and "undecided"."""
        lead = (self.y_bits + self.x_given_y_bits) - (self.x_bits + self.y_given_x_bits)
        return "undecided" if abs(lead) < TOLERANCE else "x -> y" if lead > 0 else "y -> x"

    def __repr__(self) -> str:
        return f"{self.direction} (x -> y takes {self.x_to_y:.4f}, y -> x {self.y_to_x:.4f})"


def causal_direction(data: Any, *, x: Any, y: Any) -> CausalDirection:
    """Say whether x more likely causes y, or y causes x, if nothing else causes both.

    Parameters
    ----------
    data
        Baskets, a table, or anything that `read_table` understands with no options.
    x, y
        One or more columns of the table, or items of the baskets.
    """
    if isinstance(data, Baskets):
        baskets, groups = data, [data.codes_of(x, "x"), data.codes_of(y, "y")]
    else:
        table = data if isinstance(data, Table) else read_table(data)
        baskets = read_baskets(table)
        groups = [_indicators(table, baskets, several(columns)) for columns in (x, y)]
    if not all(map(len, groups)):
        raise OptionError("`x=` and `y=` each name one or more columns, or items.")
    if len(both := np.intersect1d(groups[0], groups[1])):
        raise OptionError(f"`x=` and `y=` both have {listed(baskets.vocabulary.names[both])}.")
    columns = np.concatenate(groups)
    named = baskets.rows.projected(np.isin(np.arange(len(baskets.vocabulary)), columns))
    firsts, copies = distinct_rows(named)
    Run(advice="Name fewer columns.").check_room(10 * len(firsts) * len(columns))
    cells = ones_of(named.take(firsts), len(baskets.vocabulary), bool)[:, columns].toarray()
    is_x = np.arange(len(columns)) < len(groups[0])
    everything = np.ones_like(is_x)
    trees = [(is_x, is_x), (~is_x, ~is_x), (is_x, everything), (~is_x, everything)]
    return CausalDirection(*(_packed_bits(cells, copies.astype(float), *tree) for tree in trees))


def _indicators(table: Table, baskets: Baskets, columns: list[str]) -> Array:
    """Return the codes of some columns' items. One item says all about a column of two values."""
    codes = []
    for name in dict.fromkeys(table.column(str(name)).name for name in columns):
        items = enumerate(baskets.vocabulary.conditions)
        own = [code for code, item in items if item[0].column == name]
        if not own:
            raise InputError(f"Column {quoted(name)} is constant, an id or ignored. Leave it out.")
        codes += own[-1:] if len(own) == 2 else own
    return np.sort(np.array(codes, np.int64))


def _leaf_bits(rows: Array, ones: Array) -> Array:
    """Return the cost of leaves, in the code of normalised maximum likelihood."""
    from scipy.special import gammaincc, gammaln, xlogy

    entropy = xlogy(rows, rows) - xlogy(ones, ones) - xlogy(rows - ones, rows - ones)
    # The sum over all outcomes of their greatest likelihood is e^r r^-r Γ(r + 1, r).
    regret = rows - xlogy(rows, rows) + gammaln(rows + 1) + np.log(gammaincc(rows + 1, rows))
    bits: Array = 1 + (entropy + regret) / math.log(2)
    return bits


def _packed_bits(cells: Array, copies: Array, is_target: Array, may_test: Array) -> float:
    """Grow a tree for each target, always by the split that saves most and makes no cycle."""
    width = cells.shape[1]
    depends = np.eye(width, dtype=bool)  # whether a column's tree leads to another's
    leaves: list[tuple[float, int, int, int, Array, Array]] = []
    ages = count()

    def offer(target: int, rows: Array, savings: Array) -> None:
        allowed = np.where(may_test & ~depends[:, target], savings.round(8), 0)
        if allowed[test := int(allowed.argmax())] > 0:
            heapq.heappush(leaves, (-allowed[test], target, test, next(ages), rows, savings))

    def add_leaf(target: int, rows: Array) -> float:
        weights = np.array([copies[rows], copies[rows] * cells[rows, target]])
        whole, passing = weights.sum(axis=1), weights @ cells[rows]
        bits, split = _leaf_bits(*whole), _leaf_bits(*passing) + _leaf_bits(*(whole - passing.T).T)
        offer(target, rows, bits - split - 1 - math.log2(width))
        return float(bits)

    total = sum(add_leaf(int(t), np.arange(len(cells))) for t in np.flatnonzero(is_target))
    while leaves:
        _, target, test, _, rows, savings = heapq.heappop(leaves)
        if depends[test, target]:
            offer(target, rows, savings)
            continue
        depends[depends[:, target].copy()] |= depends[test]
        total -= float(savings[test])
        for side in True, False:
            add_leaf(target, rows[cells[rows, test] == side])
    return total
