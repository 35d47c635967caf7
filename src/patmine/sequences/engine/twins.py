"""Checks that drop a node whose whole subtree has the counts of shorter, or longer, patterns."""

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import kernel
from patmine.sequences.engine.nodes import ENTRY, Nodes
from patmine.sequences.engine.search import Brood
from patmine.sequences.ground import Ground, Reach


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


def drop_ends(ground: Ground, brood: Brood, _: Brood) -> None:
    """Drop the nodes whose occurrences all directly follow one item, which could lead them.

    Whatever grows from such a node has the count of a longer pattern. A window must not apply.
    """
    chosen = brood.alive
    are_led = np.empty(len(chosen), bool)
    _test_leaders(ground.reach, ground.layout.opens, brood.nodes, chosen, are_led)
    brood.drop(chosen[are_led])


@kernel
def _test_leaders(reach: Reach, opens: Array, nodes: Nodes, chosen: Int64s, are_led: Array) -> None:
    for i in range(len(chosen)):
        cell, model = nodes.starts[chosen[i]], nodes.cells[nodes.starts[chosen[i]]] >> 32
        are_led[i] = True
        while are_led[i] and cell < nodes.stops[chosen[i]]:
            first, cell = nodes.cells[cell] >> 32, cell + 1
            are_led[i] = (
                first > 0
                and reach.items[first - 1] == reach.items[model - 1]
                and opens[first] == opens[model]
                and (not opens[first] or reach.low[first - 1] <= first < reach.high[first - 1])
            )
