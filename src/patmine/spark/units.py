"""Dividing a search tree into units of like cost, each of which needs only some of the rows.

A pattern is a *path* of tokens. A *branch* is a path with all that start with it, and the rows that
hold its first pattern are enough to search it. A branch that is too heavy is split into its
children. The patterns that were split form the *crown*, and are counted over all partitions.
A *unit* is a run of branches. Every plan gives the same answer, so estimates cost only time.
"""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.spark.blocks import Blocks
from patmine.spark.options import Resources
from patmine.spark.reading import BasketOutline, Data, Spread

Path = tuple[int, ...]
PROBED = 30_000  # so many patterns of a sample show where the tree is heavy
ROWS_A_PATTERN = 12  # handing one to Spark takes as long as reading so many rows
_SAMPLED_ENTRIES = 1 << 18
_LEAST_SAMPLED_COUNT = 3
_MOST_CROWN, _CROWN_A_UNIT = 200, 4


class Found(NamedTuple):
    """Patterns and their counts."""

    patterns: Ragged
    counts: Array

    def take(self, rows: Array) -> Found:
        """Select patterns by position."""
        return Found(self.patterns.take(rows), self.counts[rows])


class Probe(NamedTuple):
    """Paths in a sample, each with its count, the rows read for it, and how many it stands for."""

    paths: Ragged
    counts: Array
    reads: Array
    shares: Array | float = 1.0


@dataclass(frozen=True, eq=False)
class Tree(ABC, Generic[Data]):
    """The search tree of one query, in the terms of one pattern language."""

    kind: str
    min_count: int
    max_size: int
    resources: Resources

    @abstractmethod
    def probe(self, sample: Data, min_count: int) -> Probe:
        """Search a sample for a moment, at a higher threshold if need be."""

    @abstractmethod
    def children(self, path: Path) -> Array:
        """List the tokens that may follow a path, in rising order."""

    @abstractmethod
    def rivals(self, path: Path) -> Ragged:
        """List the paths of one more item that could show a path not to be closed or maximal."""

    @abstractmethod
    def known_counts(self, paths: Ragged) -> Array | None:
        """Return the counts of paths of up to one token, if the outline has them."""

    @abstractmethod
    def counts(self, paths: Ragged, data: Data) -> Array:
        """Count the rows that hold each path."""

    @abstractmethod
    def rows_for(self, branches: Ragged, data: Data) -> Array:
        """List the rows that hold any of some branches. They may repeat."""

    @abstractmethod
    def piece(self, data: Data, rows: Array, branches: Ragged | None) -> Any:
        """Return what some branches, or any, need of some rows."""

    @abstractmethod
    def joined(self, pieces: list[Any]) -> Data:
        """Make data of pieces."""

    @abstractmethod
    def search(self, data: Data, branches: Ragged) -> Iterator[Any]:
        """Yield batches of the patterns in some branches."""

    @abstractmethod
    def of_crown(self, crown: Found) -> Any:
        """Return a batch of those patterns that the query admits."""


class Plan(NamedTuple):
    """The patterns of the crown that are of the kind, and the branches of each unit."""

    crown: Found
    units: list[Ragged]


class _Unit(NamedTuple):
    """A piece of the rows of a unit."""

    number: int
    piece: Any


def searched(tree: Tree[Data], data: Spread[Data]) -> Blocks[Any]:
    """Plan a search. Return its batches, which are mined when they are asked for."""
    crown, units = plan(tree, data)
    of_crown = tree.of_crown(crown)

    def deal(block: Data) -> Iterator[tuple[int, int, _Unit]]:
        for number, branches in enumerate(units):
            is_needed = np.zeros(len(block), bool)
            is_needed[tree.rows_for(branches, block)] = True
            if len(rows := np.flatnonzero(is_needed)):
                yield number, 0, _Unit(number, tree.piece(block, rows, branches))

    def search(values: Iterable[_Unit | None]) -> Iterator[Any]:
        pieces = []
        for value in values:
            if value is None:
                yield of_crown
            else:
                number = value.number
                pieces.append(value.piece)
        if pieces:
            rows, pieces = tree.joined(pieces), []
            yield from tree.search(rows, units[number])

    return data.blocks.flat_map(deal).dealt(max(len(units), 1), None).through(search)


def sampled(tree: Tree[Data], data: Spread[Data]) -> Blocks[Data]:
    """Return evenly spaced rows as one block: a few, but enough to show what is frequent."""
    entries = data.size.entries + len(data.size)
    share = max(_SAMPLED_ENTRIES / entries, 4 * _LEAST_SAMPLED_COUNT / tree.min_count)
    step = max(int(1 / share), entries // min(tree.resources.most_entries, 4 * _SAMPLED_ENTRIES), 1)

    def deal(block: Data) -> tuple[int, int, Any]:
        return 0, 0, tree.piece(block, np.arange(0, len(block), step), None)

    return data.blocks.map(deal).dealt(1).through(lambda pieces: [tree.joined(list(pieces))])


def plan(tree: Tree[Data], data: Spread[Data]) -> Plan:
    """Survey a sample on an executor, and then count the crown and its children exactly."""
    ((costs, length),) = sampled(tree, data).map(partial(survey, tree, data.size)).gathered()

    def count(paths: Ragged) -> Array:
        known = tree.known_counts(paths) if paths.lengths.max() <= 1 else None
        return data.blocks.total(partial(tree.counts, paths)) if known is None else known

    return divided(tree, costs, count, length, data.size.entries + len(data.size))


def survey(
    tree: Tree[Data], size: BasketOutline, sample: Data
) -> tuple[dict[Path, dict[int, float]], float]:
    """Choose the crown, and estimate its children's costs in rows. Also return a row's size."""
    scale, units = len(size) / len(sample), tree.resources.units
    least = max(int(tree.min_count / scale), min(_LEAST_SAMPLED_COUNT, tree.min_count))
    paths, counts, reads, shares = tree.probe(sample, least)
    weights = shares * (ROWS_A_PATTERN + scale * reads)
    counts, lengths, sizes = counts * scale, paths.lengths, sample.rows.lengths + 1.0
    length = float(sizes @ sizes / sizes.sum())  # long rows are in more branches
    # No split makes a branch smaller than the threshold.
    most_rows = max(tree.resources.most_entries / length, 2 * tree.min_count)
    most_cost = weights.sum() / (3 * units) if units > 1 else np.inf
    costs: dict[Path, dict[int, float]] = {}
    path: Path
    heavy: list[tuple[float, Path, Array]] = [(0, (), np.arange(len(paths)))]
    most_crown = _MOST_CROWN + _CROWN_A_UNIT * max(
        units, size.entries // tree.resources.most_entries
    )
    while heavy and len(costs) < most_crown:
        _, path, below = heapq.heappop(heavy)
        below = below[lengths[below] > len(path)]
        tokens, owners = np.unique(
            paths.values[paths.offsets[below] + len(path)], return_inverse=True
        )
        sums, rows = np.bincount(owners, weights[below]), np.zeros(len(tokens))
        np.maximum.at(rows, owners, counts[below])
        costs[path] = dict(zip(tokens.tolist(), sums.tolist(), strict=True))
        for child in np.flatnonzero((sums - rows > most_cost) | (rows > most_rows)):
            heapq.heappush(
                heavy, (-sums[child], (*path, int(tokens[child])), below[owners == child])
            )
    return costs, length


def divided(
    tree: Tree[Any], costs: dict[Path, dict[int, float]], count: Any, length: float, entries: int
) -> Plan:
    """Judge the crown by exact counts, and cut the branches below it into units."""
    paths, is_condensed = sorted(costs), tree.kind != "frequent"
    crown = Ragged.from_lists(paths, np.int32)
    tokens = [tree.children(path)[: None if len(path) < tree.max_size else 0] for path in paths]
    children = [*map(extended, paths, tokens)]
    rivals = [tree.rivals(path) if is_condensed else crown.take(slice(0)) for path in paths]
    parts = [crown, *children, *rivals]
    own, *counts = np.split(count(Ragged.concatenate(parts)), np.cumsum([*map(len, parts[:-1])]))
    best = np.array([each.max(initial=0) for each in counts[len(paths) :]])
    is_kept = (own >= tree.min_count) & (best < (tree.min_count if tree.kind == "maximal" else own))
    branches, estimates, split = [], [], defaultdict(list)
    for path in paths[1:]:
        split[path[:-1]].append(path[-1])
    for path, following, below, rows in zip(paths, tokens, children, counts, strict=False):
        kept = np.flatnonzero((rows >= tree.min_count) & ~np.isin(following, split[path]))
        branches.append(Found(below, rows).take(kept))
        estimates += [costs[path].get(token, 0) for token in following[kept].tolist()]
    heads = Ragged.concatenate([each.patterns for each in branches])
    rows = np.concatenate([each.counts for each in branches])
    volumes = rows * length * (entries > tree.resources.most_entries)
    cuts = _cuts(np.maximum(estimates, rows), volumes, tree.resources)
    units = [heads.take(slice(start, stop)) for start, stop in pairwise(cuts)]
    return Plan(Found(crown, own).take(np.flatnonzero(is_kept)), units)


def extended(path: Path, tokens: Array, after: Path = ()) -> Ragged:
    """Return a path with each of some tokens in turn, and then the same ending."""
    paths = np.tile(np.array([*path, 0, *after], np.int32), (len(tokens), 1))
    paths[:, len(path)] = tokens
    return Ragged(np.arange(len(tokens) + 1) * paths.shape[1], paths.ravel())


def _cuts(costs: Array, volumes: Array, resources: Resources) -> list[int]:
    """Cut at equal shares of the cost, and wherever else a unit's rows would be too many."""
    shares = (costs.cumsum() - costs / 2) * resources.units // max(costs.sum(), 1)
    cuts, last, held = [], -1, 0.0
    for branch, (share, volume) in enumerate(zip(shares.tolist(), volumes.tolist(), strict=True)):
        if share != last or held + volume > resources.most_entries:
            cuts.append(branch)
            last, held = share, 0.0
        held += volume
    return [*cuts, len(costs)]
