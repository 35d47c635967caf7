"""The search as a task: it makes room for the kernel, and gives away the later legs of a frame."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.errors import TooManyPatterns, counted
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.graphs.canonical import Form
from patmine.graphs.codes import MOST_EDGES
from patmine.graphs.engine.descent import descend
from patmine.graphs.engine.stack import (
    CELLS,
    DEPTH,
    EMBEDDING,
    GRAPH,
    IN_TARGET,
    IS_LARGE,
    LEG,
    LEGS,
    MARK,
    N_FOUND,
    WORK,
    Aim,
    Stack,
)
from patmine.graphs.ground import Ground
from patmine.query.tallies import Found

Result = TypeVar("Result")

SLICE = 1 << 14, 1 << 21  # the work of a first step, which soon raises any bar, and of a late one
FIRST_ROOM = 1 << 15
_MOST_CELLS = 1 << 31  # an address is half of a word
_CELLS_A_LEG_CELL = 16


@dataclass(frozen=True, eq=False)
class Search:
    """What to look for.

    Attributes
    ----------
    least
        Returns `Aim.least`, as it is by now.
    in_target
        By graph.
    is_root
        By vertex, whether a code may start there.
    """

    ground: Ground
    aim: Aim
    run: Run
    least: Callable[[], Int64s]
    in_target: Array
    is_root: Array

    def results(
        self,
        digest: Callable[[Found], Result],
        watch: Callable[[Result], int | None],
        *,
        paced: bool = False,
    ) -> Iterator[Result]:
        """Pass the patterns through `digest`, some at a time. `Run.results` explains the rest."""
        task = _Branch(self, digest, self._root(), SLICE[0])
        results: Iterator[Any] = self.run.results(
            task, lambda result: None if result is None else watch(result), paced=paced
        )
        return results

    def room(self, size: int, kept: Int64s) -> Int64s:
        """Return so many cells, which start with those `kept`, and count them while they live."""
        if size > _MOST_CELLS:
            raise TooManyPatterns(f"A pattern has too many embeddings. {self.run.advice}")
        self.run.hold(8 * size)
        cells = np.empty(size, np.int64)
        weakref.finalize(cells, self.run.hold, -8 * size).atexit = False
        cells[: len(kept)] = kept
        return cells

    def stack_of(self, cells: Int64s, legs: Int64s) -> Stack:
        """Make a stack that starts with some cells and legs, and has room for more."""
        cells = self.room(2 * len(cells) + FIRST_ROOM, cells)
        legs = self.room(len(legs) + FIRST_ROOM // _CELLS_A_LEG_CELL + 1, legs)
        return Stack.of(self.ground, self.aim.max_size, cells, legs)

    def _root(self) -> Stack:
        """Embed the empty pattern once in each graph. Its legs are the labels."""
        ground, sizes = self.ground, np.diff(self.ground.starts)
        embeddings = np.zeros((len(sizes), EMBEDDING), np.int64)
        flags = IN_TARGET * self.in_target + IS_LARGE * (sizes > 64)
        embeddings[:, MARK] = GRAPH * np.arange(len(sizes)) + flags
        vertices = np.flatnonzero(self.is_root)
        pairs = np.sort(ground.labels[vertices].astype(np.int64) << 32 | vertices)
        labels, vertices = pairs >> 32, pairs & LOW
        graphs = np.repeat(np.arange(len(sizes)), sizes)[vertices]
        is_new = np.diff(labels << 32 | graphs, prepend=-1) > 0
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        tallies = np.add.reduceat(is_new * (1 + (self.in_target[graphs] << np.int64(32))), starts)
        spans = embeddings.size + np.append(starts, len(labels))
        legs = np.column_stack([labels[starts], spans[:-1], spans[1:], tallies, starts >= 0])
        cells = np.append(embeddings, EMBEDDING * graphs << 32 | vertices)
        stack = self.stack_of(cells, legs.ravel())
        stack.tops[0], stack.stops[0], stack.ends[0] = len(cells), legs.size, legs.size
        return stack


def tuned(search: Search) -> Search:
    """Let patterns inherit their parents' legs, and leave out embeddings that mirror others."""
    return search


def gspan(search: Search) -> Search:
    """Keep every embedding, and look along each one's rightmost path for its next edges."""
    return replace(search, aim=search.aim._replace(is_textbook=True))


class _Branch(Generic[Result]):
    def __init__(
        self, search: Search, digest: Callable[[Found], Result], stack: Stack, work: int
    ) -> None:
        self._search, self._digest, self._stack, self._work = search, digest, stack, work
        self._form = Form.of(search.aim.max_size)

    @property
    def done(self) -> bool:
        return bool(self._stack.state[DEPTH] < 0)

    def step(self) -> Result | None:
        search, stack = self._search, self._stack
        stack.state[[N_FOUND, WORK, CELLS, LEGS]] = 0, 0, len(stack.cells), len(stack.legs)
        stack.found_offsets[0], aim = 0, search.aim._replace(least=search.least())
        if not descend(search.ground, aim, stack, self._form, self._work):
            self._make_room()
        if stack.code[MOST_EDGES:].any():
            raise TooManyPatterns(
                f"A pattern has reached the limit of {MOST_EDGES:,} edges. Set a lower `max_size=`."
            )
        self._work = min(2 * self._work, SLICE[1])
        if not (n_found := stack.state[N_FOUND]):
            return None
        offsets = stack.found_offsets[: n_found + 1].copy()
        patterns = Ragged(offsets, stack.found_tokens[: offsets[-1]].copy())
        return self._digest(Found(patterns, stack.found_tallies[:n_found].copy()))

    def split(self) -> _Branch[Result] | None:
        stack, depth = self._stack, self._stack.state[DEPTH]
        left = (stack.stops - stack.nexts)[: depth + 1] // LEG
        left[:depth] += 1  # the leg that is open
        if not (left > 1).any():
            return None
        frame = int(np.argmax(left > 1))
        later = self._search.stack_of(
            stack.cells[: stack.tops[frame]], stack.legs[: stack.ends[frame]]
        )
        for name in ("code", "n_vertices", "bottoms", "middles", "tops", "ends"):
            getattr(later, name)[:] = getattr(stack, name)
        later.state[DEPTH], later.stops[frame] = frame, stack.stops[frame]
        later.nexts[frame] = stack.stops[frame] = stack.stops[frame] - left[frame] // 2 * LEG
        self._work = SLICE[0]  # what was given away may be little, and its thread soon back
        return _Branch(self._search, self._digest, later, self._work)

    def remaining(self) -> float:
        """Count the legs left, each frame's for half as much as those of the one before."""
        left = (self._stack.stops - self._stack.nexts)[: self._stack.state[DEPTH] + 1]
        return float(left[:64] @ 0.5 ** np.arange(len(left[:64])))

    def _make_room(self) -> None:
        stack, room = self._stack, self._search.room
        depth, size = stack.state[DEPTH], 2 * len(stack.cells)
        n_legs = max(size // _CELLS_A_LEG_CELL, len(stack.legs) * 3 // 2 + LEG)
        try:
            cells = room(size, stack.cells[: stack.tops[depth]])
        except TooManyPatterns:
            if 8 * size < self._search.run.max_memory // 4:  # it is the answer that is large
                raise
            raise TooManyPatterns(
                f"The embeddings of a pattern of {counted(depth, 'edge')} do not fit in "
                "`max_memory=`. Lower `max_size=`, or give the graphs more labels."
            ) from None
        self._stack = stack._replace(
            cells=cells, legs=room(n_legs, stack.legs[: stack.ends[depth]])
        )
