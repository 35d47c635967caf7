"""What the margins of baskets lead one to expect: the model of greatest entropy (De Bie 2011)."""

import numpy as np

from patmine.core.arrays import Array
from patmine.data.baskets import Baskets

_MOST_STEPS = 200
_CLOSE_ENOUGH = 1e-11  # of an expected sum, as a share of its cells


def cell_information(baskets: Baskets) -> Array:
    """Return the bits that each entry tells to someone who knows the row and column sums.

    Rows of one length share a parameter, as do items of one count, so it is fitted on blocks.
    """
    _, row_kinds, rows = np.unique(baskets.rows.lengths, return_inverse=True, return_counts=True)
    _, item_kinds, items = np.unique(baskets.item_counts, return_inverse=True, return_counts=True)
    blocks = row_kinds[baskets.rows.owners] * len(items) + item_kinds[baskets.rows.values]
    cells = np.outer(rows, items)
    ones = np.bincount(blocks, minlength=cells.size).reshape(cells.shape)
    is_free = _are_free(ones, cells)
    bits = np.logaddexp(0, -_log_odds(ones * is_free, cells * is_free)) / np.log(2)
    information: Array = (bits * is_free).ravel()[blocks]
    return information


def _are_free(ones: Array, cells: Array) -> Array:
    """Mark the blocks on a cycle that trades ones for zeros. The margins force all others."""
    from scipy.sparse import block_array, csr_array
    from scipy.sparse.csgraph import connected_components

    if not cells.size:
        return np.zeros(cells.shape, bool)
    trades = block_array([[None, csr_array(ones < cells)], [csr_array(ones.T > 0), None]])
    _, components = connected_components(trades, connection="strong")
    is_free: Array = components[: len(cells), None] == components[len(cells) :]
    return is_free


def _log_odds(ones: Array, cells: Array) -> Array:
    """Fit a parameter for each row and each column of blocks, by Newton's method."""
    from scipy.special import expit

    def margins(blocks: Array) -> Array:
        return np.append(blocks.sum(1), blocks.sum(0))

    def loss(odds: Array) -> float:
        return float((cells * np.logaddexp(0, odds) - ones * odds).sum())

    odds = np.zeros(cells.shape)
    for _ in range(_MOST_STEPS):
        chances = expit(odds)
        excess, spread = margins(cells * chances - ones), cells * chances * (1 - chances)
        if (np.abs(excess) <= _CLOSE_ENOUGH * margins(cells)).all():
            break
        # Rows can rise as columns fall, so the matrix is singular without a little more weight.
        diagonal = margins(spread) * (1 + 1e-9) + 1e-12
        step, before = _newton_step(spread, diagonal, excess), loss(odds)
        while loss(odds - step) > before * (1 + 1e-12):
            step /= 2
        odds -= step
    return odds


def _newton_step(spread: Array, diagonal: Array, excess: Array) -> Array:
    """Solve for the rows' parameters alone. Those of the columns, often far more, follow."""
    rows, columns = slice(len(spread)), slice(len(spread), None)
    scaled = spread / diagonal[columns]
    curvature = np.diag(diagonal[rows]) - np.einsum("ik,jk", scaled, spread)
    of_rows = np.linalg.solve(curvature, excess[rows] - scaled @ excess[columns])
    step: Array = of_rows[:, None] + (excess[columns] - of_rows @ spread) / diagonal[columns]
    return step
