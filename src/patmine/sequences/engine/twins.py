"""A check for the kinds that want minimal patterns."""

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import kernel
from patmine.sequences.engine.nodes import ENTRY, Nodes
from patmine.sequences.engine.search import Brood
from patmine.sequences.ground import Ground


def drop_twins(ground: Ground, brood: Brood, elders: Brood) -> None:
    """Drop the nodes that end just where they do without their last item but one.

    Whatever grows from such a node has the count of a pattern that is one item shorter.
    """
    nodes, older, n_items = brood.nodes, elders.nodes, ground.alphabet.n_items
    if not len(older.tokens):
        return
    chosen = np.flatnonzero(brood.may_grow)
    last, before = (nodes.tokens[nodes.offsets[chosen + 1] - back] for back in (1, 2))
    shorter = np.where((last >= n_items) & (before < n_items), last - n_items, last)
    keys = older.parents << 32 | older.tokens[older.offsets[1:] - 1]
    order, wanted = np.argsort(keys), older.parents[nodes.parents[chosen]] << 32 | shorter
    uncles = order.take(keys.searchsorted(wanted, sorter=order), mode="clip")
    are_twins = (keys[uncles] == wanted) & (older.tallies[uncles] == nodes.tallies[chosen])
    # A window, and a count of episodes, make the start of an occurrence matter too.
    starts_matter = ground.limits.window is not None or ground.limits.counting != "presence"
    _compare(nodes, chosen, older, uncles, -1 if starts_matter else ENTRY, are_twins)
    brood.drop(chosen[are_twins])


@kernel
def _compare(
    nodes: Nodes, chosen: Int64s, older: Nodes, uncles: Int64s, bits: int, are_twins: Array
) -> None:
    for pair in range(len(chosen)):
        own, other = nodes.starts[chosen[pair]], older.starts[uncles[pair]]
        length = nodes.stops[chosen[pair]] - own
        are_twins[pair] &= length == older.stops[uncles[pair]] - other
        while are_twins[pair] and length:
            length -= 1
            are_twins[pair] = not (nodes.cells[own + length] ^ older.cells[other + length]) & bits
