"""Minimal contrasts that need not be connected (Ting and Bailey 2006).

The pieces that have edges are joined a level at a time. Whether lone vertices fit beside them
depends only on how many of each label a graph has, so those are found by counting.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.graphs.codes import (
    FORWARD,
    LABEL,
    LABEL_BITS,
    backward,
    ends_of,
    forward,
    kind_of,
)
from patmine.graphs.hunt import Hunt
from patmine.graphs.matching import covers_of

_AT_ONCE = 256
_BYTES_A_TOKEN = 100  # in Python's tuples and lists

Choice = tuple[int, ...]  # places in a list of pieces, falling


class _Pattern(NamedTuple):
    """The labels of vertices, and for each edge its later end, its earlier end and its token."""

    labels: tuple[int, ...] = ()
    edges: tuple[tuple[int, int, int], ...] = ()

    def beside(self, code: list[int]) -> _Pattern:
        labels = [code[0], *(token & LABEL for token in code[1:] if token >= FORWARD)]
        first = len(self.labels)
        edges = [(first + max(ends_of(t)), first + min(ends_of(t)), t) for t in code[1:]]
        return _Pattern((*self.labels, *labels), (*self.edges, *edges))

    def parts(self) -> list[_Pattern]:
        edges = self.edges
        return [self._replace(edges=edges[:i] + edges[i + 1 :]) for i in range(len(edges))]

    def code(self, lone: Any = ()) -> list[int]:
        """Spell the vertices that have edges, and then some `lone` labels."""
        kept = sorted({end for edge in self.edges for end in edge[:2]})
        tokens = []
        for place, vertex in enumerate(kept):
            own = [(kept.index(low), token) for high, low, token in self.edges if high == vertex]
            if not own or own[0][1] < FORWARD:
                tokens.append(forward(place, place, self.labels[vertex]))
            for low, token in own:
                step = kind_of(token) << LABEL_BITS | token & LABEL
                tokens.append(
                    forward(low, place, step) if token >= FORWARD else backward(place, low, step)
                )
        tokens += [forward(place, place, int(own)) for place, own in enumerate(lone, len(kept))]
        return [token & LABEL for token in tokens[:1]] + tokens[1:]


def minimal_in_pieces(hunt: Hunt[Any]) -> Any:
    """Find the patterns that are in no other graph, though each of their parts is."""
    scope = replace(hunt.scope.of_parts, shape="any", min_size=1)
    pool = replace(hunt.asking(), scope=scope).collect().parts["pattern"].to_series().to_list()
    search = _Search(hunt, sorted(pool, key=lambda code: (len(code), code)))
    level: list[Choice] = [()]
    choices: Iterator[Choice] = iter(level)
    while level:
        level = []
        while (batch := [*islice(choices, _AT_ONCE)]) and hunt.run.may_go_on():
            level += search.visit(batch)
        choices = chain.from_iterable(map(search.extensions, level))
    return hunt.batch(Ragged.from_lists(search.codes, np.int64), np.array(search.tallies, np.int64))


class _Search:
    def __init__(self, hunt: Hunt[Any], pieces: list[list[int]]) -> None:
        self._hunt, self._pieces, data = hunt, pieces, hunt.empty.data
        self._inside, self._has_lone = np.asarray(hunt.in_target), hunt.scope.shape == "general"
        width = len(data.vocabulary) * self._has_lone
        hunt.run.hold(8 * len(data) * width)
        self._stocks = np.zeros((len(data), width), np.int64)  # each graph's vertices, by label
        if self._has_lone:
            np.add.at(self._stocks, (data.owners, data.labels), hunt.scope.allowed[data.labels])
        self.codes: list[list[int]] = []
        self.tallies: list[int] = []

    def extensions(self, choice: Choice) -> Iterator[Choice]:
        room = self._hunt.scope.max_size - sum(len(self._pieces[place]) - 1 for place in choice)
        for place in range(choice[-1] + 1 if choice else len(self._pieces)):
            if len(self._pieces[place]) - 1 > room:
                return
            yield (*choice, place)

    def visit(self, choices: list[Choice]) -> list[Choice]:
        """Record the contrasts that have just these edges, and return the choices that may grow."""
        patterns, growing, run = [*map(self._joined, choices)], [], self._hunt.run
        covers = self._covers(patterns)
        frequent = np.flatnonzero(covers[:, self._inside].sum(axis=1) >= self._hunt.min_count)
        of_parts = iter(self._covers([part for row in frequent for part in patterns[row].parts()]))
        for row in frequent:
            pattern, others = patterns[row], covers[row] & ~self._inside
            gains = [next(of_parts) & ~self._inside & ~others for _ in pattern.edges]
            if all(gain.any() for gain in gains):
                self._record(pattern, self._stocks[covers[row] & self._inside], others, gains)
            growing += [choices[row]] * bool(others.any())
        run.hold(_BYTES_A_TOKEN * len(growing))
        return growing

    def _record(self, pattern: _Pattern, stocks: Array, others: Array, gains: list[Array]) -> None:
        """Add the fewest lone vertices that shut out the `others`, but none of the `gains`."""
        width, run = stocks.shape[1], self._hunt.run
        own = np.bincount(np.array(pattern.labels, np.int64), minlength=width)[:width]
        needs = own[None]
        for stock in np.unique(self._stocks[others], axis=0)[::-1] if width else stocks[:0]:
            run.check_room(len(needs) * (len(needs) + len(stocks)) * width**2)
            needs = _beyond(needs, stock, stocks, self._hunt.min_count)
        for need in needs if width or not others.any() else ():
            if all(_fit(need[None], self._stocks[gain]).any() for gain in gains):
                self.codes.append(pattern.code(np.repeat(np.arange(width), need - own)))
                self.tallies.append(int(_fit(need[None], stocks).sum()) * (1 << 32 | 1))
                run.keep(1, _BYTES_A_TOKEN * len(self.codes[-1]))

    def _joined(self, choice: Choice) -> _Pattern:
        pattern = _Pattern()
        for place in choice:
            pattern = pattern.beside(self._pieces[place])
        return pattern

    def _covers(self, patterns: list[_Pattern]) -> Array:
        """Mark the graphs that hold the edges of each pattern."""
        rows = np.flatnonzero([len(pattern.edges) for pattern in patterns])
        marks = np.ones((len(patterns), len(self._inside)), bool)
        codes = Ragged.from_lists([patterns[row].code() for row in rows], np.int64)
        covers = covers_of(self._hunt.ground, codes, self._hunt.run)
        self._hunt.run.hold(-covers.nbytes)
        marks[rows] = False
        marks[rows[covers.owners], covers.values] = True
        return marks


def _beyond(needs: Array, stock: Array, stocks: Array, least: int) -> Array:
    """Just raise the needs that a stock meets, so that `least` of `stocks` still meet them."""
    if not (is_met := _fit(needs, stock[None])[:, 0]).any():
        return needs
    labels = np.flatnonzero(stocks.max(axis=0) > stock)
    is_raised = labels[:, None] == np.arange(len(stock))
    raised = np.where(is_raised, stock + 1, needs[is_met, None]).reshape(-1, len(stock))
    raised = raised[_fit(raised, stocks).sum(axis=1) >= least]
    needs = np.unique(np.vstack([needs[~is_met], raised]), axis=0)
    return needs.compress(_fit(needs, needs).sum(axis=0) == 1, axis=0)


def _fit(needs: Array, stocks: Array) -> Array:
    return np.asarray((needs[:, None] <= stocks).all(axis=2))
