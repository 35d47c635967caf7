"""From the nodes of trees to patterns."""

from typing import Any

import numpy as np

from patmine.contrast.families import NO_SETS, distinct
from patmine.contrast.learning import Lesson, encoded
from patmine.contrast.trees.columns import Column
from patmine.contrast.trees.inducer import NODE, Tree
from patmine.contrast.trees.splits import MOST_TERMS, NAMED, ORDERED, Cells
from patmine.core.arrays import Int32s, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.core.ragged import Ragged
from patmine.data.conditions import Condition, plain_value
from patmine.data.vocabulary import Vocabulary


def patterns_of(
    trees: list[Tree], columns: list[Column], cells: Cells, lesson: Lesson
) -> tuple[Vocabulary, list[Ragged]]:
    """Return, for each class, the distinct paths that are emerging in it."""
    nodes = np.concatenate([np.empty(0, NODE), *(tree.nodes for tree in trees)])
    sizes = int64s([len(tree.nodes) for tree in trees])
    nodes["parent"] += np.repeat(sizes.cumsum() - sizes, sizes)
    totals = np.concatenate([np.empty((0, len(lesson.least_counts))), *(t.totals for t in trees)])
    if len(cells.grades):  # sums of degrees are judged later, by the user's conjunction
        are_kept = (totals > 0) & np.isfinite(lesson.least_counts)
    else:
        are_kept = lesson.are_emerging(totals)
    ends = np.flatnonzero(are_kept.any(axis=1) & (nodes["depth"] > 0))
    lesson.run.hold(24 * (room := int(nodes["depth"][ends].sum())))
    paths = Ragged(np.zeros(len(ends) + 1, np.int64), np.empty(room, np.int32))
    _trace(nodes, cells.kinds, ends, np.full((len(columns), 2), -1), paths.offsets, paths.values)
    steps = paths.values[: paths.offsets[-1]]

    # Nodes with the same side of the same test share a condition.
    used = np.flatnonzero(np.bincount(steps, minlength=len(nodes)))
    tests = cells.first_tests[nodes["columns"][used, 0]] + nodes["test"][used]
    keys = np.where(nodes["terms"][used] == 1, 2 * tests + nodes["side"][used], -used)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    items = [(_condition(node, columns),) for node in nodes[used[firsts]].tolist()]
    vocabulary, codes = encoded(items, lesson.table)
    code_of = np.zeros(len(nodes), np.int32)
    code_of[used] = codes[places]
    sets = paths.with_values(code_of[steps]).rising()
    return vocabulary, [
        distinct(NO_SETS, sets.take(np.flatnonzero(own))) for own in are_kept[ends].T
    ]


def _condition(node: tuple[Any, ...], columns: list[Column]) -> Condition:
    _, _, test, side, n_terms, _, own, plane = node
    if n_terms == 1:
        return columns[int(own[0])].sides(test)[int(side)]
    first, *others = (columns[column].values.name for column in own[:n_terms])
    plus = tuple(zip(plane[1:n_terms].tolist(), others, strict=True))
    return Condition(first, ("<", ">=")[side], plain_value(float(plane[MOST_TERMS])), plus)


@kernel
def _trace(
    nodes: Any, kinds: Int32s, ends: Int64s, last_path: Int64s, offsets: Int64s, out: Int32s
) -> None:
    """List the nodes on the way up from each end, but for those that a lower one implies."""
    count = 0
    for path in range(len(ends)):
        node = ends[path]
        while nodes[node].depth:
            column, side, is_implied = nodes[node].columns[0], nodes[node].side, False
            if nodes[node].terms == 1:
                # A lower cut on the same side is tighter, and one value rules out the others.
                is_implied = last_path[column, 0 if kinds[column] == NAMED else side] == path
                if kinds[column] == ORDERED or (kinds[column] == NAMED and not side):
                    last_path[column, side] = path
            out[count] = node
            count, node = count + (not is_implied), nodes[node].parent
        offsets[path + 1] = count
