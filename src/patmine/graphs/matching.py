"""Finding given patterns in graphs, by backtracking, which holds one embedding at a time."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.graphs.codes import FORWARD, LABEL, STEP, ends_of
from patmine.graphs.ground import Ground

Result = TypeVar("Result")
PAIRS_AT_ONCE = 1 << 18  # of a pattern and a graph


class _Trial(NamedTuple):
    """An embedding in the making: each vertex's image, each token's arc, and the vertices used."""

    images: Int64s
    arcs: Int64s
    is_used: Int64s


def covers_of(ground: Ground, patterns: Ragged, run: Run) -> Ragged:
    """List the graphs that hold each pattern."""

    def held(covers: Ragged) -> Ragged:
        run.hold(covers.nbytes)
        return Ragged(covers.offsets, covers.values.copy())

    parts, places = _matched(ground, patterns, held, run)
    return Ragged.concatenate(parts).take(places)


def tallies_of(ground: Ground, patterns: Ragged, in_target: Array | None, run: Run) -> Int64s:
    """Count the graphs that hold each pattern, and those in the target class."""

    def tallies(covers: Ragged) -> Int64s:
        inside = 0 if in_target is None else covers.with_values(in_target[covers.values]).sums()
        return covers.lengths + (inside << 32)

    parts, places = _matched(ground, patterns, tallies, run)
    return np.concatenate(parts)[places]


def embeddings_of(ground: Ground, pattern: Ragged) -> tuple[Int32s, Int64s]:
    """Return the graphs that hold one pattern, and a row for each with the vertices of a match."""
    width = 1 + np.count_nonzero(pattern.values >= FORWARD)
    images = np.empty((len(ground.starts) - 1, width), np.int64)
    graphs = _covers(ground, pattern, images).values
    return graphs, images[: len(graphs)]


def _matched(
    ground: Ground, patterns: Ragged, digest: Callable[[Ragged], Result], run: Run
) -> tuple[list[Result], Array]:
    """Digest the covers of the distinct patterns in order, and say where each pattern is there."""
    codes = patterns.to_series()
    order = codes.arg_sort().to_numpy()
    is_first = codes.gather(order).is_first_distinct().to_numpy()
    places = np.empty(len(order), np.int64)
    places[order] = is_first.cumsum() - 1
    distinct, step = patterns.take(order[is_first]), PAIRS_AT_ONCE // len(ground.starts) + 1
    none = np.empty((0, 0), np.int64)

    def work(start: int) -> Result:
        return digest(_covers(ground, distinct.take(slice(start, start + step)), none))

    return run.map(work, range(0, max(len(distinct), 1), step)), places


def _covers(ground: Ground, patterns: Ragged, images: Int64s) -> Ragged:
    longest, largest = patterns.lengths.max(initial=0), np.diff(ground.starts).max(initial=0)
    trial = _Trial(*(np.zeros(size + 1, np.int64) for size in (longest, longest, largest)))
    offsets, prefixes = np.zeros((2, len(patterns) + 1), np.int64)
    graphs = np.empty(len(patterns) * len(ground.starts), np.int32)
    codes = int64s(patterns.offsets), int64s(patterns.values)
    _match_all(ground, trial, *codes, prefixes, offsets, graphs, images)
    return Ragged(offsets, graphs[: offsets[-1]])


@kernel
def _match_all(
    data: Ground,
    room: _Trial,
    starts: Int64s,
    tokens: Int64s,
    prefixes: Int64s,
    offsets: Int64s,
    graphs: Int32s,
    images: Int64s,
) -> None:
    """Try each of the sorted patterns in the graphs of its longest prefix among them, or in all."""
    ground, trial, top = raw(data), raw(room), 0
    for pattern in range(len(starts) - 1):
        prefix = pattern - 1
        while prefix >= 0 and not _is_prefix(starts, tokens, prefix, pattern):
            prefix = prefixes[prefix]
        prefixes[pattern] = prefix
        code, size = at(tokens, starts[pattern]), starts[pattern + 1] - starts[pattern] - 1
        n_tried = len(data.starts) - 1 if prefix < 0 else offsets[prefix + 1] - offsets[prefix]
        for tried in range(n_tried):
            graph = tried if prefix < 0 else graphs[offsets[prefix] + tried]
            if _has_vertices(ground, code, size, graph) and _embeds(
                ground, trial, code, size, graph
            ):
                for place in range(images.shape[1]):
                    images[top, place] = trial.images[place]
                graphs[top] = graph
                top += 1
        offsets[pattern + 1] = top


@inlined
def _is_prefix(starts: Int64s, tokens: Int64s, short: int, long: int) -> bool:
    length = starts[short + 1] - starts[short]
    if length > starts[long + 1] - starts[long]:
        return False
    while length and tokens[starts[short] + length - 1] == tokens[starts[long] + length - 1]:
        length -= 1
    return not length


@inlined
def _has_vertices(ground: Ground, code: Int64s, size: int, graph: int) -> bool:
    """Count the vertices with the label that starts each later piece, so that lone ones all fit."""
    spare = 0
    for position in range(1, size + 1):
        if spare >= 0 and _starts_piece(code[position]):
            label = code[position] & LABEL
            spare = 0 - (code[0] == label)
            for other in range(1, size + 1):
                spare -= code[other] >= FORWARD and code[other] & LABEL == label
            for vertex in range(ground.starts[graph], ground.starts[graph + 1]):
                spare += ground.labels[vertex] == label
    return spare >= 0


@inlined
def _starts_piece(token: int) -> bool:
    source, target = ends_of(token)
    return bool(source == target)


@inlined
def _head_of(ground: Ground, token: int, arc: int) -> int:
    """Return where an arc leads. The start of a piece has a vertex in place of an arc."""
    return arc if _starts_piece(token) else ground.heads[arc] + 0


@inlined
def _embeds(ground: Ground, trial: _Trial, code: Int64s, size: int, graph: int) -> bool:
    first, is_found = ground.starts[graph], False
    for root in range(first, ground.starts[graph + 1]):
        if ground.labels[root] != code[0] or ground.twins[root] >= 0:
            continue
        trial.images[0], trial.is_used[root - first] = root, 1
        position, arc = 1, -1
        while position:
            is_found = is_found or position > size
            arc = -1 if is_found else _next_arc(ground, trial, code[position], arc, graph)
            if arc >= 0:
                head = trial.images[ends_of(code[position])[1]] = _head_of(
                    ground, code[position], arc
                )
                trial.is_used[head - first], trial.arcs[position] = 1, arc
                position, arc = position + 1, -1
                continue
            position -= 1
            arc = trial.arcs[position]
            if code[position] >= FORWARD:
                trial.is_used[_head_of(ground, code[position], arc) - first] = 0
        trial.is_used[root - first] = 0
        if is_found:
            break
    return is_found


@inlined
def _next_arc(ground: Ground, trial: _Trial, token: int, last: int, graph: int) -> int:
    """Return the next arc after the `last` that can stand for a token, or -1."""
    (source, target), first = ends_of(token), ground.starts[graph]
    if source == target:
        for vertex in range(max(first, last + 1), ground.starts[graph + 1]):
            if ground.labels[vertex] == token & LABEL and _is_free(ground, trial, vertex, first):
                return vertex
        return -1
    tail = trial.images[source]
    for arc in range(max(ground.firsts[tail], last + 1), ground.firsts[tail + 1]):
        head = ground.heads[arc]
        if ground.steps[ground.keys[arc]] != token & STEP:
            continue
        if token < FORWARD:
            if head == trial.images[target]:
                return arc
        elif _is_free(ground, trial, head, first):
            return arc
    return -1


@inlined
def _is_free(ground: Ground, trial: _Trial, vertex: int, first: int) -> bool:
    twin = ground.twins[vertex]
    return not trial.is_used[vertex - first] and (twin < 0 or trial.is_used[twin - first] > 0)
