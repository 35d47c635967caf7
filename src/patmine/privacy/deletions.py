"""The fewest items to delete so that some itemsets leave enough rows: an integer program.

Rows that hold the same of those itemsets are of one kind. The program says how many rows of each
kind lose which items, and so its size does not depend on the number of rows.
"""

from dataclasses import replace

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import covers

_MOST_OPTIONS = 30_000
_SECONDS = 10


def fewest_deletions(
    baskets: Baskets, sets: Ragged, needs: Array, may_go: Ragged
) -> tuple[Baskets, bool]:
    """Take each set out of `needs` rows, by an item that `may_go`. Say if none could do better."""
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csc_array

    exposed = np.flatnonzero(needs > 0)
    masks, members = _kinds(baskets, sets.take(exposed))
    # For each item, the sets that its loss takes away. A commoner item can best spare a row.
    effects = dict.fromkeys(
        sorted(may_go.values.tolist(), key=lambda c: -baskets.item_counts[c]), 0
    )
    for bit, place in enumerate(exposed.tolist()):
        for item in may_go.row(place).tolist():
            effects[item] |= 1 << bit
    options = [_options(mask, effects, _MOST_OPTIONS // len(masks)) for mask in masks]
    choices = [(kind, *pair) for kind, (own, _) in enumerate(options) for pair in own.items()]
    cells = Ragged.from_lists(
        [[*_bits(effect), len(exposed) + kind] for kind, effect, _ in choices], np.int32
    )
    matrix = csc_array((np.ones(len(cells.values)), cells.values, cells.offsets))
    costs = [len(items) for _, _, items in choices]
    low = np.append(needs[exposed], np.zeros(len(masks)))
    limits = LinearConstraint(
        matrix, low, np.append(np.full(len(exposed), np.inf), members.lengths)
    )
    settings = {"time_limit": _SECONDS, "mip_rel_gap": 0}
    solved = milp(costs, integrality=1, constraints=limits, options=settings)
    # Rounding fractions up may ask a kind for more rows than it has. The caller then tries again.
    amounts = np.ceil((milp(costs, constraints=limits).x if solved.x is None else solved.x) - 1e-6)
    taken, gone = np.zeros(len(masks), np.int64), []
    for place in np.flatnonzero(amounts).tolist():
        kind, _, items = choices[place]
        own = members.row(kind)[taken[kind] :][: int(amounts[place])]
        taken[kind] += len(own)
        gone += [own * len(baskets.vocabulary) + item for item in items]
    rows = baskets.rows
    is_kept = ~np.isin(rows.owners * len(baskets.vocabulary) + rows.values, np.concatenate(gone))
    left = rows.keeping(is_kept)
    counts = np.bincount(left.values, minlength=len(baskets.vocabulary))
    is_fewest = solved.status == 0 and all(is_whole for _, is_whole in options)
    return replace(baskets, rows=left, item_counts=counts), is_fewest


def _kinds(baskets: Baskets, sets: Ragged) -> tuple[list[int], Ragged]:
    """Return each kind's sets as bits, and its rows. The shortest, which lose least, are first."""
    held = covers(baskets, sets, Run(progress=False))
    rows, places = np.unique(held.values, return_inverse=True)
    octets = np.zeros((len(rows), len(sets) // 8 + 1), np.uint8)
    np.add.at(octets, (places, held.owners // 8), (1 << held.owners % 8).astype(np.uint8))
    distinct, kinds = np.unique(octets.view(f"V{octets.shape[1]}").ravel(), return_inverse=True)
    order = np.argsort(baskets.rows.lengths[rows], kind="stable")
    members = Ragged.from_pairs(kinds[order], rows[order].astype(np.int64), len(distinct))
    return [int.from_bytes(kind.tobytes(), "little") for kind in distinct], members


def _options(
    mask: int, effects: dict[int, int], most: int
) -> tuple[dict[int, tuple[int, ...]], bool]:
    """Map what deletions can do to a kind to their fewest items, and say whether that is all."""
    useful = {item: effect & mask for item, effect in effects.items() if effect & mask}
    found: dict[int, tuple[int, ...]] = {0: ()}
    for reached in (queue := [0]):
        if len(found) > most:
            break
        for item, effect in useful.items():
            if reached | effect not in found:
                found[reached | effect] = (*found[reached], item)
                queue.append(reached | effect)
    # Whatever was cut off, a greedy choice still takes all the sets away.
    is_whole, reached, items = len(found) <= most, 0, []
    while reached != mask:
        items.append(max(useful, key=lambda item: (useful[item] & ~reached).bit_count()))
        found.setdefault(reached := reached | useful[items[-1]], tuple(items))
    del found[0]
    return found, is_whole


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
