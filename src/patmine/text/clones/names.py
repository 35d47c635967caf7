"""Comparing the names in two copies, one function at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import inlined, subroutine
from patmine.text.clones.source import Code

_END = -1
# The columns of a report: on the name, and the first and last statement of each copy.
REPORT = ["count", "unchanged", "new_name", "original", "original_end", "copy", "copy_end"]


class Names(NamedTuple):
    """The uses of names, the room to compare them, and the best report so far on each use.

    Attributes
    ----------
    in_scope
        For each use, the uses of its name in its function.
    uses
        Two rows, of the uses that stand in the same place in two copies.
    heads, links
        For each name, a chain through those places. Between comparisons, all heads are `_END`.
    """

    offsets: Int64s
    codes: Int32s
    in_scope: Int32s
    uses: Int32s
    heads: Int32s
    links: Int32s
    tallies: Int32s
    suspicions: Array
    reports: Int32s

    @classmethod
    def of(cls, code: Code) -> Names:
        """Allocate for some code."""
        offsets, codes = code.names.for_kernel()
        frame = pl.DataFrame({"name": codes, "scope": code.scopes[code.names.owners]})
        in_scope = frame.select(pl.len().over("name", "scope")).to_series()
        n_uses, n_names = len(codes), len(code.spellings)
        return cls(
            offsets,
            codes,
            int32s(in_scope.to_numpy()),
            np.empty((2, n_uses), np.int32),
            np.full(n_names, _END, np.int32),
            np.empty(n_uses, np.int32),
            np.zeros(n_names, np.int32),
            np.zeros(n_uses),
            np.zeros((n_uses, len(REPORT)), np.int32),
        )


@subroutine
def line_up(names: Names, trail: Int32s, start: int, stop: int) -> int:
    """Fill `uses` from some steps of a trail of matched statements, and return their number."""
    count = 0
    for step in range(start, stop):
        left, right = names.offsets[trail[0, step]], names.offsets[trail[1, step]]
        for place in range(names.offsets[trail[0, step] + 1] - left):
            names.uses[0, count], names.uses[1, count] = left + place, right + place
            count += 1
    return count


@subroutine
def conflicts(names: Names, count: int, side: int) -> int:
    """Count the uses on one side that do not become what their name most often does."""
    _link(names, count, side)
    agreeing = 0
    for place in range(count):
        name = names.codes[names.uses[side, place]]
        agreeing += _commonest(names, name, side, _END)[1]
        names.heads[name] = _END
    return count - agreeing


@subroutine
def report(
    names: Names, count: int, side: int, n_conflicts: int, variety: int, most: float, spans: Int32s
) -> None:
    """Note the names of one side that the other has changed, but for a share up to `most`.

    `n_conflicts` is for both sides together. `variety` counts the different statements: a few that
    are repeated, as in tests, match by chance.
    """
    _link(names, count, side)
    for place in range(count):
        name = names.codes[names.uses[side, place]]
        uses, unchanged, at = 0, 0, names.heads[name]
        while at != _END:
            uses += 1
            unchanged += names.codes[names.uses[1 - side, at]] == name
            at = names.links[at]
        at = names.heads[name] if unchanged > 0 and unchanged / uses <= most else _END
        new_name, renamed = _commonest(names, name, side, name) if at != _END else (_END, 0)
        while at != _END:
            use = names.uses[1 - side, at]
            doubts = names.in_scope[use] - unchanged + max(n_conflicts - unchanged, 0)
            suspicion = variety * renamed / uses / (1 + doubts)
            if names.codes[use] == name and suspicion > names.suspicions[use]:
                names.suspicions[use] = suspicion
                row = names.reports[use]
                row[0], row[1], row[2] = uses, unchanged, new_name
                row[3], row[4] = spans[side, 0], spans[side, 1]
                row[5], row[6] = spans[1 - side, 0], spans[1 - side, 1]
            at = names.links[at]
        names.heads[name] = _END


@inlined
def _link(names: Names, count: int, side: int) -> None:
    for place in range(count - 1, -1, -1):
        name = names.codes[names.uses[side, place]]
        names.links[place], names.heads[name] = names.heads[name], place


@inlined
def _commonest(names: Names, name: int, side: int, banned: int) -> tuple[int, int]:
    """Return what a name most often becomes, other than `banned`, and how often."""
    best, most, at = _END, 0, names.heads[name]
    while at != _END:
        image = names.codes[names.uses[1 - side, at]]
        names.tallies[image] += 1
        if image != banned and names.tallies[image] > most:
            best, most = image, names.tallies[image]
        at = names.links[at]
    at = names.heads[name]
    while at != _END:
        names.tallies[names.codes[names.uses[1 - side, at]]] = 0
        at = names.links[at]
    return best, most
