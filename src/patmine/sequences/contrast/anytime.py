"""Searches that try some contrasts, and can stop at any time. Their scores are exact."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.sequences.contrast.kinds import ContrastHunt
from patmine.sequences.contrast.result import SequenceContrasts
from patmine.sequences.contrast.trials import ROUND, Pattern, Trials

_LONGEST_GENE = 10
_MOST_COMPARED = 1000  # items of an example; a longer one gives a random stretch
_RATES = {"mutation": 0.15, "transposition": 0.2, "recombination": 0.5}


def seqscout(hunt: ContrastHunt, iterations: int, random: np.random.Generator) -> SequenceContrasts:
    """SeqScout (Mathonat et al. 2021): each sequence of the class is an arm of a bandit."""
    trials = Trials(hunt, random)
    plays, totals = np.zeros((2, len(trials.examples)))
    shuffled = random.permutation(len(plays))
    for size in trials.rounds(iterations):
        bounds = _upper_bounds(totals, plays, plays.sum())[shuffled]
        arms = np.resize(
            shuffled[
                np.argsort(-bounds, kind="stable")[: size // 8 + (plays.min() == 0) * size + 1]
            ],
            size,
        )
        rewards = trials.rewards(
            [trials.thinned(trials.examples.row(arm)) for arm in arms.tolist()]
        )
        np.add.at(totals, arms, rewards)
        np.add.at(plays, arms, 1)
    return trials.climbed()


@dataclass(eq=False)
class _Node:
    """A pattern, and its children: what it has in common with each example that it lacks."""

    pattern: Pattern | None
    first: int  # the example that it tries first
    tried: int = 0
    children: list[int] = field(default_factory=list)


def mcts_extent(
    hunt: ContrastHunt, iterations: int, random: np.random.Generator
) -> SequenceContrasts:
    """MCTSExtent (Mathonat et al. 2021): a tree from single sequences to what many share."""
    trials = Trials(hunt, random)
    order, nodes, numbers = (
        random.permutation(len(trials.examples)),
        [_Node(None, 0)],
        dict[Pattern, int](),
    )
    plays, totals = np.zeros((2, iterations + 1))

    def new_child(node: _Node) -> int | None:
        while node.tried < len(order):
            example = trials.examples.row(order[(node.first + node.tried) % len(order)])
            if len(example) > _MOST_COMPARED:
                start = random.integers(len(example) - _MOST_COMPARED + 1)
                example = np.array(trials.part(example, range(start, start + _MOST_COMPARED)))
            node.tried += 1
            shared = (
                tuple(example.tolist())
                if node.pattern is None
                else _shared(trials, node.pattern, example)
            )
            if shared and shared != node.pattern:
                if numbers.setdefault(shared, len(nodes)) == len(nodes):
                    nodes.append(_Node(shared, int(random.integers(len(order)))))
                node.children += [numbers[shared]] * (numbers[shared] not in node.children)
                return numbers[shared]
        return None

    for size in trials.rounds(iterations):
        paths = [[0] for _ in range(size)]
        for path in paths:
            while (child := new_child(node := nodes[path[-1]])) is None and node.children:
                own = np.array(node.children)
                path.append(
                    node.children[_upper_bounds(totals[own], plays[own], plays[path[-1]]).argmax()]
                )
            path += [] if child is None else [child]
            plays[path] += 1  # at once, so that the rest of the round looks elsewhere
        ends = [nodes[path[-1]].pattern or () for path in paths]
        trials.scores([pattern for pattern in ends if len(pattern) <= hunt.scope.max_size])
        for path, reward in zip(paths, trials.rewards([*map(trials.thinned, ends)]), strict=True):
            totals[path] += reward
    return trials.climbed()


def gepdsp(hunt: ContrastHunt, iterations: int, random: np.random.Generator) -> SequenceContrasts:
    """GepDSP (Gao et al. 2016): genes of one length, whose start spells items and their steps."""
    trials, length = Trials(hunt, random), min(hunt.scope.max_size, _LONGEST_GENE)
    n_items, join = trials.alphabet.n_items, trials.alphabet.join
    n_links = join + (not hunt.ground.data.is_single)

    def fresh() -> Array:
        """Draw symbols: a token, with items as common as in the class, or -1 to end a pattern."""
        items = random.choice(trials.examples.values, (ROUND, length)) % n_items
        tokens = items + n_items * random.integers(n_links, size=items.shape)
        return np.where(random.random(items.shape) < 1 / (length + 1), -1, tokens)

    def decoded(gene: list[int]) -> Pattern:
        pattern: list[int] = []
        for token in gene[: [*gene, -1].index(-1)]:
            link, item = divmod(token, n_items)
            is_invalid = not pattern or (link == join and item <= pattern[-1] % n_items)
            pattern.append(item if is_invalid else token)
        return tuple(pattern)

    genes = None
    for size in trials.rounds(iterations):
        genes = fresh() if genes is None else genes
        scores = np.resize(trials.scores([*map(decoded, genes[:size].tolist())]), ROUND)
        rivals = random.integers(ROUND, size=(2, ROUND))
        young = genes[np.where(scores[rivals[0]] >= scores[rivals[1]], *rivals)]
        happens = {name: random.random((ROUND, 1)) < rate for name, rate in _RATES.items()}
        is_tail = np.arange(length) >= random.integers(length, size=(ROUND, 1))
        young = np.where(is_tail & happens["recombination"], np.roll(young, 1, axis=0), young)
        moved = np.take_along_axis(young, np.argsort(~is_tail, axis=1, kind="stable"), axis=1)
        young = np.where(happens["transposition"], moved, young)
        young = np.where(random.random(young.shape) < _RATES["mutation"], fresh(), young)
        young[-ROUND // 8 :] = fresh()[-ROUND // 8 :]  # newcomers keep the population varied
        young[0], genes = genes[scores.argmax()], young
    return trials.climbed()


def _upper_bounds(totals: Array, plays: Array, all_plays: float) -> Array:
    played = np.maximum(plays, 1)
    bounds = totals / played + 0.5 * np.sqrt(2 * math.log(max(all_plays, 1)) / played)
    return np.where(plays > 0, bounds, np.inf)


def _shared(trials: Trials, pattern: Pattern, example: Array) -> Pattern:
    """Return a common subsequence with the most items."""
    table, is_kept = (
        np.zeros((len(pattern) + 1, len(example) + 1), np.int32),
        np.zeros(len(pattern), bool),
    )
    _mark_common(int64s(pattern), example, trials.alphabet.n_items, table, is_kept)
    return trials.part(pattern, np.flatnonzero(is_kept).tolist())


@kernel
def _mark_common(left: Int64s, right: Int64s, n_items: int, table: Int32s, is_kept: Array) -> None:
    """Fill a table with the most items in common from each two events on, and follow it."""
    for i in range(len(left) - 1, -1, -1):
        for j in range(len(right) - 1, -1, -1):
            table[i, j] = max(table[i + 1, j], table[i, j + 1])
            if left[i] < n_items and right[j] < n_items:
                both, after_left, after_right = _meet(left, i, right, j, n_items, is_kept, False)
                table[i, j] = max(table[i, j], both + table[after_left, after_right])
    i = j = 0
    while table[i, j]:
        if table[i, j] == table[i, j + 1]:
            j += 1
        elif table[i, j] == table[i + 1, j]:
            i += 1
        else:
            _, i, j = _meet(left, i, right, j, n_items, is_kept, True)


@inlined
def _meet(
    left: Int64s, i: int, right: Int64s, j: int, n_items: int, is_kept: Array, marks: bool
) -> tuple[int, int, int]:
    """Count the items that two events share, and return where the next two start."""
    both, start, stop = 0, i, j + 1
    while stop < len(right) and right[stop] >= n_items:
        stop += 1
    while i == start or (i < len(left) and left[i] >= n_items):
        item = left[i] if i == start else left[i] % n_items
        for other in range(j, stop):
            if (right[other] if other == j else right[other] % n_items) == item:
                both += 1
                is_kept[i] |= marks
        i += 1
    return both, i, stop
