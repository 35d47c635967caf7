"""The minimal jumping patterns after rows come or go (Li, Ramamohanarao and Dong 2000).

Each rule takes the left bound before the change, the rows that changed, and the sides after it.
"""

import numpy as np

from patmine.contrast.classic.bounds import subtract
from patmine.contrast.classic.sides import Sides
from patmine.contrast.families import (
    chosen,
    distinct,
    horizontal_border,
    inside,
    only_just_outside,
)
from patmine.core.arrays import Array, int32s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts, covers
from patmine.itemsets.subsets import as_baskets, as_matrix


def after_inserting_target(left: Ragged, rows: Ragged, sides: Sides, run: Run) -> Ragged:
    """Add the border difference of each new row."""
    return distinct(left, _differences(rows, sides, run))


def after_deleting_target(left: Ragged, _: Ragged, sides: Sides, run: Run) -> Ragged:
    """Keep the patterns that are still in a target row."""
    return chosen(left, cover_counts(sides.target, left, run) > 0)


def after_inserting_other(left: Ragged, rows: Ragged, sides: Sides, run: Run) -> Ragged:
    """Replace each pattern inside a new row by its extensions with an item that the row lacks."""
    for number in range(len(rows)):
        is_lost = inside(left, rows.row(number))
        if is_lost.any() and run.may_go_on():
            longer = _extensions(chosen(left, is_lost), rows.row(number), sides.target, run)
            # Testing against the rows yet to come keeps more sets, which those rows will replace.
            left = distinct(chosen(left, ~is_lost), only_just_outside(longer, sides.other, run))
    return left


def after_deleting_other(left: Ragged, rows: Ragged, sides: Sides, run: Run) -> Ragged:
    """Add the border difference of what each target row shares with a deleted row."""
    for number in range(len(rows)):
        if run.may_go_on():
            is_shared = np.isin(np.arange(len(sides.vocabulary)), rows.row(number))
            shared = sides.target.rows.projected(is_shared)
            left = distinct(left, _differences(shared, sides, run))
    return only_just_outside(left, sides.other, run)


def _differences(universes: Ragged, sides: Sides, run: Run) -> Ragged:
    tops = horizontal_border(as_baskets(universes, sides.vocabulary), run)
    return subtract(tops, sides.other.rows, len(sides.vocabulary), run).left


def _extensions(sets: Ragged, banned: Array, target: Baskets, run: Run) -> Ragged:
    """Return each set with each further item that it has in some target row."""
    n_items = len(target.vocabulary)
    rows = target.rows.projected(np.isin(np.arange(n_items), banned, invert=True))
    holders = covers(target, sets, Run(run.threads, max_memory=run.max_memory, progress=False))
    beside = as_matrix(holders, len(target)) @ as_matrix(rows, n_items)
    added = Ragged(beside.indptr, int32s(beside.indices))
    run.check_room(16 * int(np.dot(added.lengths, sets.lengths + 2)))
    singles = Ragged.from_lengths(np.ones(len(added.values), int), added.values)
    longer = Ragged.side_by_side([sets.take(added.owners), singles])
    return longer.rising()
