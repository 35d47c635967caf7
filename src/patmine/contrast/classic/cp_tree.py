"""The CP-tree miner of strong jumping patterns (Fan and Ramamohanarao 2006).

The tree holds the rows of both sides, with items by falling growth rate. A node is a list of
*entries*, each with an item, two counts and a subtree. There are no links between equal items:
the walk merges each entry's subtree into the entry's own node, so that the counts of the next
entry are whole by the time it is reached.
"""

from collections.abc import Iterator

import numpy as np

from patmine.contrast import families
from patmine.contrast.families import (
    EMPTY_SET,
    gathered,
    only_just_outside,
    renamed,
)
from patmine.core.arrays import Int32s, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.ragged import Ragged
from patmine.core.run import Run, interruptibly
from patmine.itemsets.subsets import as_baskets

_ITEM, _TARGET, _OTHER, _CHILD, _NEXT, _PENDING = _FIELDS = range(6)
_END = 0  # the root, which is nobody's child or sibling


def cp_tree(
    target: Ragged, other: Ragged, n_items: int, least_target: int, most_other: int, run: Run
) -> Ragged:
    """Walk the tree, stopping at sets that are in no other row or in too few target rows."""
    assert most_other == 0
    others = as_baskets(Ragged.concatenate([other, EMPTY_SET]), n_items)
    counts = np.bincount(target.values, minlength=n_items)
    order = np.lexsort((-counts, others.item_counts / np.maximum(counts, 1)))
    rows = Ragged.concatenate([target, others.rows]).projected(counts >= least_target)
    rows = renamed(rows, order.argsort())
    walk = _walk(_tree(rows, len(target), run), int(rows.lengths.max()), least_target, run)
    # The walk sees a set's prefixes, and not its other subsets.
    alone = Run(threads=1, progress=False)
    return gathered([(only_just_outside(renamed(s, order), others, alone) for s in walk)], run)


def _tree(rows: Ragged, n_target: int, run: Run) -> Int32s:
    """Make each row a chain of entries under a root of its own, and merge them into the first."""
    size = len(rows) + len(rows.values)
    run.hold(4 * len(_FIELDS) * size)
    tree, row = np.zeros((size, len(_FIELDS)), np.int32), rows.owners
    roots, entries = rows.offsets + np.arange(len(rows) + 1), np.arange(len(row)) + row + 1
    tree[entries, _ITEM] = rows.values
    tree[entries, np.where(row < n_target, _TARGET, _OTHER)] = 1
    tree[entries - 1, _CHILD] = entries
    tree[0, _OTHER] = len(rows) - n_target
    interruptibly(lambda: _merge_all(tree, roots[:-1]), size)
    return tree


def _walk(tree: Int32s, longest: int, least: int, run: Run) -> Iterator[Ragged]:
    starts, depth = np.zeros(longest + 3, np.int64), 0
    starts[1] = len(tree)
    room = families.SLICE_VOLUME + longest + 1
    offsets, items = np.zeros(room, np.int64), np.empty(room, np.int32)
    while depth >= 0:
        if _lacks_room(tree, starts, depth):
            run.hold(tree.nbytes)
            tree = np.concatenate([tree, np.empty_like(tree)])
        depth, count = _mine(tree, starts, depth, least, families.SLICE_STEPS, offsets, items)
        yield Ragged(offsets, items).take(slice(count))
    run.hold(-tree.nbytes)


@kernel
def _merge_all(tree: Int32s, roots: Int64s) -> None:
    stride = 1
    while stride < len(roots):
        for first in range(0, len(roots) - stride, 2 * stride):
            _merge(tree, roots[first + stride], roots[first])
        stride *= 2


@kernel
def _mine(
    tree: Int32s, starts: Int64s, depth: int, least: int, steps: int, offsets: Int64s, items: Int32s
) -> tuple[int, int]:
    """Walk on for a slice. Return the depth reached, and the number of sets written.

    The subtree of each item of the prefix is a copy, whose root is at ``starts[depth]``.
    """
    count = 0
    while depth >= 0 and steps > 0 and offsets[count] + depth + 2 < len(items):
        if _lacks_room(tree, starts, depth):
            break
        root = starts[depth]
        entry = tree[root, _CHILD]
        if entry == _END:
            depth -= 1
            continue
        tree[root, _CHILD] = tree[entry, _NEXT]
        # An item that shuts out no other row is in no minimal set with this prefix.
        may_jump = tree[entry, _TARGET] >= least and tree[entry, _OTHER] < tree[root, _OTHER]
        if may_jump and tree[entry, _OTHER] == 0:
            for level in range(depth):
                items[offsets[count] + level] = tree[starts[level + 1], _ITEM]
            items[offsets[count] + depth] = tree[entry, _ITEM]
            offsets[count + 1] = offsets[count] + depth + 1
            count += 1
        elif may_jump:
            depth += 1
            starts[depth + 1] = _copy(tree, entry, starts[depth])
            steps -= starts[depth + 1] - starts[depth]
        steps -= _merge(tree, entry, root)
    return depth, count


@inlined
def _lacks_room(tree: Int32s, starts: Int64s, depth: int) -> bool:
    return bool(2 * starts[depth + 1] - starts[depth] > len(tree))


@inlined
def _copy(tree: Int32s, entry: int, start: int) -> int:
    """Copy an entry and its subtree to `start`, a node at a time. Return where the copy ends."""
    for field in range(_NEXT):
        tree[start, field] = tree[entry, field]
    parent, end = start, start + 1
    while parent < end:
        child = tree[parent, _CHILD]
        if child != _END:
            tree[parent, _CHILD] = end
        while child != _END:
            for field in range(_NEXT):
                tree[end, field] = tree[child, field]
            child = tree[child, _NEXT]
            tree[end, _NEXT] = _END if child == _END else end + 1
            end += 1
        parent += 1
    return end


@subroutine
def _merge(tree: Int32s, source: int, into: int) -> int:
    """Move the subtree of one entry into that of another. Return the steps taken.

    An entry that meets its like is spent. It then waits in a list, with the like as its `_NEXT`,
    until its own subtree has been moved.
    """
    steps = 1
    tree[source, _NEXT], tree[source, _PENDING] = into, _END
    while source != _END:
        before, link = tree[source, _NEXT], _CHILD
        moving, source = tree[source, _CHILD], tree[source, _PENDING]
        while moving != _END:
            staying, following = tree[before, link], tree[moving, _NEXT]
            steps += 1
            if staying == _END:
                tree[before, link] = moving
                break
            if tree[staying, _ITEM] < tree[moving, _ITEM]:
                before, link = staying, _NEXT
                continue
            if tree[staying, _ITEM] == tree[moving, _ITEM]:
                tree[staying, _TARGET] += tree[moving, _TARGET]
                tree[staying, _OTHER] += tree[moving, _OTHER]
                tree[moving, _PENDING], source = source, moving
            else:
                tree[before, link] = moving
            tree[moving, _NEXT], moving = staying, following
    return steps
