"""The best suggestions for each basket, from prefix trees of the antecedents.

Paths start at their rarest item, so a basket enters few branches. A node knows the best rule below
it, so most of those are left at once. An item that many rules offer has a tree of its own, which a
basket skips if it holds the item. The other items share tree 0.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition
from patmine.data.table import Table
from patmine.data.vocabulary import UNKNOWN, Vocabulary

# A node. The tree is in preorder, and `_END` is the node after this one's descendants.
_ITEM, _END, _BEST, _FIRST = range(4)
_NODE = 4
_NONE = 1 << 62
_MOST_TREES = 128
_BASKETS_AT_ONCE = 2048


class Suggestions(NamedTuple):
    """A value for each suggestion, in the order of the baskets and then of the ranks."""

    ids: pl.Series
    ranks: Array
    items: Array
    rules: Array


class _Tree(NamedTuple):
    """An *offer* is one item of one rule's consequent. Offers are numbered from the best.

    Attributes
    ----------
    roots
        For each item and then each tree, the node that starts its paths, or else the empty node 0.
    offers
        Those of each node, from its `_FIRST`, the best first.
    offered, subjects
        The item of each offer, and of each tree.
    """

    nodes: Int64s
    roots: Int32s
    offers: Int64s
    offered: Int64s
    subjects: Int64s
    n_trees: int


def recommendations(
    antecedents: Ragged, consequents: Ragged, baskets: Baskets, vocabulary: Vocabulary, k: int
) -> Suggestions:
    """Suggest up to `k` items to each basket, from rules that are given best first."""
    n_items, rules, offered = len(vocabulary), consequents.owners, int64s(consequents.values)
    tree = _tree(antecedents.take(rules), offered, n_items)
    k = max(min(k, int(np.count_nonzero(np.bincount(offered)))), 1)
    # Two more codes: an item that every basket holds, and one that no rule does.
    codes, own = np.full(len(baskets.vocabulary) + 1, n_items + 1), baskets.translate(vocabulary)
    codes[own[own != UNKNOWN]] = np.flatnonzero(own != UNKNOWN)
    offsets, items = baskets.rows.with_values(codes[baskets.rows.values]).for_kernel()

    def suggest(start: int) -> Array:
        ends = offsets[start : start + _BASKETS_AT_ONCE + 1]
        best = np.full((len(ends) - 1, k), _NONE)
        _suggest(tree, ends, items, np.zeros(n_items + 2, np.int64), k, best.ravel())
        rows, ranks = np.nonzero(best < _NONE)
        return np.array([start + rows, ranks + 1, best[rows, ranks]])

    starts = range(0, len(baskets) or 1, _BASKETS_AT_ONCE)
    rows, ranks, offers = np.concatenate(Run().map(suggest, starts), axis=1)
    return Suggestions(baskets.ids.gather(rows), ranks, offered[offers], rules[offers])


def completions(
    antecedents: Ragged, consequents: Ragged, data: Table | Baskets, vocabulary: Vocabulary, k: int
) -> Suggestions:
    """Suggest values for the empty cells of a table: each offer also needs its column's gap."""
    gaps = [Condition(item[0].column, "is missing") for item in vocabulary.conditions]
    wide = Vocabulary.of_conditions([*vocabulary.conditions, *zip(gaps)], vocabulary.habits)
    codes = wide.codes_of(vocabulary.names)
    gap_codes = wide.codes_of(pl.Series([gap.text for gap in gaps], dtype=pl.String))
    rules, offered = consequents.owners, consequents.values
    offers = Ragged(np.arange(len(rules) + 1), codes[offered])
    given = antecedents.with_values(codes[antecedents.values]).take(rules)
    needs = Ragged.side_by_side([given, offers.with_values(gap_codes[offered])])
    if isinstance(data, Table):
        data = data.as_baskets(wide, np.flatnonzero(np.bincount(needs.values)))
    found = recommendations(needs, offers, data, wide, k)
    return found._replace(items=offered[found.rules], rules=rules[found.rules])


def _tree(antecedents: Ragged, offered: Int64s, n_items: int) -> _Tree:
    is_empty = antecedents.lengths == 0
    everywhere = Ragged.from_lengths(
        is_empty, np.full(np.count_nonzero(is_empty), n_items, np.int32)
    )
    paths = Ragged.side_by_side([Ragged(*antecedents.for_kernel()), everywhere])
    by_rarity = np.argsort(np.bincount(paths.values, minlength=n_items + 1), kind="stable")
    ranked = paths.with_values(int32s(np.argsort(by_rarity))[paths.values]).rising()
    n_offers = np.bincount(offered, minlength=n_items + 2)
    subjects = np.append(n_items + 1, np.flatnonzero(n_offers * _MOST_TREES > len(offered)))
    trees = np.zeros(n_items + 2, np.int64)
    trees[subjects] = np.arange(len(subjects))
    frame = pl.DataFrame({"tree": trees[offered], "path": ranked.to_series()})
    order = frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series()
    paths = ranked.take(order.to_numpy())
    nodes = np.zeros(_NODE * (len(paths.values) + 2), np.int64)
    roots = np.zeros((n_items + 2) * len(subjects), np.int32)
    tree = _Tree(nodes, roots, int64s(order.to_numpy()), offered, subjects, len(subjects))
    stack = np.empty(paths.lengths.max(initial=0), np.int64)
    _plant(tree, trees[offered[tree.offers]], paths.offsets, int32s(by_rarity[paths.values]), stack)
    return tree


@kernel
def _plant(tree: _Tree, trees: Int64s, offsets: Int64s, items: Int32s, stack: Int64s) -> None:
    """Make the nodes from the tree and path of each offer, which come in that order."""
    nodes, n_nodes, depth = at(tree.nodes, 0), 1, 0
    for place in range(len(tree.offers)):
        path, length, shared = at(items, offsets[place]), offsets[place + 1] - offsets[place], 0
        depth *= trees[place] == trees[place - 1]
        while shared < min(depth, length) and nodes[_NODE * stack[shared] + _ITEM] == path[shared]:
            shared += 1
        for level in range(shared, length):
            node, stack[level] = at(nodes, _NODE * n_nodes), n_nodes
            node[_ITEM], node[_BEST], node[_FIRST] = path[level], _NONE, place
            n_nodes += 1
        tree.roots[path[0] * tree.n_trees + trees[place]], depth = stack[0], length
        for level in range(length):
            node = at(nodes, _NODE * stack[level])
            node[_END], node[_BEST] = n_nodes, min(node[_BEST], tree.offers[place])
    nodes[_NODE * n_nodes + _FIRST] = len(tree.offers)


@kernel
def _suggest(
    index: _Tree, offsets: Int64s, items: Int32s, marks: Int64s, k: int, out: Int64s
) -> None:
    tree, held, everywhere = raw(index), at(marks, 0), len(marks) - 2
    held[everywhere] = 1
    for basket in range(len(offsets) - 1):
        best, start, end = at(out, basket * k), offsets[basket], offsets[basket + 1]
        for entry in range(start, end):
            held[items[entry]] = 1
        for which in range(tree.n_trees - 1, -1, -1):
            if which == 0 or not held[tree.subjects[which]]:
                bar = _descend(tree, which, everywhere, held, best[k - 1], best, k)
                for entry in range(start, end):
                    bar = _descend(tree, which, items[entry], held, bar, best, k)
        for entry in range(start, end):
            held[items[entry]] = 0


@inlined
def _descend(
    tree: _Tree, which: int, first: int, held: Int64s, bar: int, best: Int64s, k: int
) -> int:
    """Take the offers that beat the bar, on the paths from one item. Return the new bar."""
    place = tree.roots[first * tree.n_trees + which]
    end = tree.nodes[_NODE * place + _END]
    while place < end:
        node = at(tree.nodes, _NODE * place)
        if not held[node[_ITEM]] or node[_BEST] >= bar:
            place = node[_END]
            continue
        for entry in range(node[_FIRST], node[_NODE + _FIRST]):
            offer = tree.offers[entry]
            if offer >= bar:
                break
            if not held[tree.offered[offer]]:
                _take(tree, offer, best, k)
                bar = offer if which else best[k - 1]
        place += 1
    return bar


@inlined
def _take(tree: _Tree, offer: int, best: Int64s, k: int) -> None:
    """Put an offer among the best, in the place of a worse one of its item or else of the last."""
    gap = 0
    while gap < k - 1 and best[gap] < _NONE and tree.offered[best[gap]] != tree.offered[offer]:
        gap += 1
    if offer < best[gap]:
        while gap and best[gap - 1] > offer:
            best[gap], gap = best[gap - 1], gap - 1
        best[gap] = offer
