"""Matching many patterns to a table, a block of rows and of patterns at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from patmine.contrast.engine.rows import Rows
from patmine.contrast.groups import Groups
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.bitsets import lowest_bit
from patmine.core.kernel import kernel
from patmine.core.run import Run
from patmine.data.table import Table

_WORDS_AT_ONCE = 1 << 17
_ROWS_AT_ONCE = 1 << 16


def vote_sums(patterns: Contrasts, table: Table, votes: Array) -> Array:
    """For each row, add up the `votes` of the patterns that it matches: a number for each class."""
    sums = np.zeros((len(table), votes.shape[1]))
    for rows, piece, covers in _covers(patterns, table):
        _add_votes(covers, np.require(votes[piece], float, ("C", "W")), sums[rows])
    return sums


def first_matches(patterns: Contrasts, table: Table, classes: Array | None, top: int) -> Int64s:
    """List the first `top` patterns that each row matches, of its class if given, then -1."""
    firsts, counts = np.full((len(table), top), -1), np.zeros(len(table), np.int64)
    wanted = np.full(len(table), -1) if classes is None else int64s(classes)
    for rows, piece, covers in _covers(patterns, table):
        own = int64s(patterns.counts["class"][piece])
        _list_matches(covers, piece.start, own, wanted[rows], counts[rows], firsts[rows])
    return firsts


def match_matrix(patterns: Contrasts, table: Any) -> Array:
    """Return a dense matrix, of a few patterns by the rows."""
    matrix = np.empty((len(patterns), len(table)), bool)
    for rows, piece, covers in _covers(patterns, table):
        block = matrix[piece, rows]
        block[:] = np.unpackbits(covers.view(np.uint8), 1, block.shape[1], "little")
    return matrix


def class_counts(patterns: Contrasts, groups: Groups) -> Array:
    """Count each pattern in each class of the rows that it was mined from."""
    own, n_classes = patterns.counts["class"], len(groups.names)
    if n_classes == 2:
        pairs = np.column_stack([patterns.counts["count_target"], patterns.counts["count_other"]])
        return np.where(own[:, None] == 0, pairs, pairs[:, ::-1])
    rows = rows_of(groups, patterns)
    return np.column_stack(
        [rows.tally(c, patterns.parts["pattern"])["a"] for c in range(n_classes)]
    )


def rows_of(groups: Groups, patterns: Contrasts) -> Rows:
    """Return rows with the bitsets of all the patterns' conditions at hand."""
    rows = Rows(groups, patterns.vocabulary, Run(progress=False))
    _ = rows.bits
    return rows


def blocks_of(table: Table, size: int) -> Iterator[tuple[slice, Table]]:
    """Divide a table into runs of rows."""
    for start in range(0, len(table), size):
        rows = slice(start, start + size)
        yield rows, table.take(np.arange(len(table))[rows]) if len(table) > size else table


def _covers(patterns: Contrasts, table: Table) -> Iterator[tuple[slice, slice, Int64s]]:
    sets = patterns.parts["pattern"]
    for places, block in blocks_of(table, _ROWS_AT_ONCE):
        # As one class, the rows keep their order in the bitsets.
        rows = rows_of(Groups(block, None, [None], np.zeros(len(block), np.int8)), patterns)
        step = _WORDS_AT_ONCE // rows.width
        for start in range(0, len(sets), step):
            piece = slice(start, start + step)
            yield places, piece, rows.covers(sets.take(piece))


@kernel
def _add_votes(covers: Int64s, votes: Array, sums: Array) -> None:
    for pattern in range(len(covers)):
        for word in range(covers.shape[1]):
            bits = covers[pattern, word]
            while bits:
                row = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                for c in range(votes.shape[1]):
                    sums[row, c] += votes[pattern, c]


@kernel
def _list_matches(
    covers: Int64s, first: int, classes: Int64s, wanted: Int64s, counts: Int64s, out: Int64s
) -> None:
    for pattern in range(len(covers)):
        for word in range(covers.shape[1]):
            bits = covers[pattern, word]
            while bits:
                row = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                is_wanted = wanted[row] < 0 or wanted[row] == classes[pattern]
                if is_wanted and counts[row] < out.shape[1]:
                    out[row, counts[row]] = first + pattern
                    counts[row] += 1
