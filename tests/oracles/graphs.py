"""Subgraphs and regions by their definitions. A graph is (labels, {(source, target): label})."""

import math
from collections import defaultdict
from functools import cache
from itertools import combinations, permutations


def identity(labels, edges, directed):
    """The smallest (labels, edges) over all numberings. `labels` is by vertex."""
    own = {vertex: place for place, vertex in enumerate(labels)}
    edges = tuple((own[u], own[v], label) for (u, v), label in edges.items())
    return _smallest(tuple(labels.values()), edges, directed)


@cache
def _smallest(labels, edges, directed):
    def renumbered(order):
        ends = [((order.index(u), order.index(v)), label) for u, v, label in edges]
        return tuple(sorted((pair if directed else tuple(sorted(pair)), x) for pair, x in ends))

    rising = tuple(sorted(labels))
    orders = (o for o in permutations(range(len(labels))) if tuple(labels[v] for v in o) == rising)
    return rising, min(map(renumbered, orders))


def is_connected(vertices, pairs):
    reached = {min(vertices)}
    for _ in vertices:
        reached.update(*(pair for pair in pairs if reached & {*pair}))
    return reached == {*vertices}


def patterns_in(graph, directed):
    """Every single vertex and connected set of edges."""
    labels, edges = graph
    found = {((label,), ()) for label in labels}
    for size in range(1, len(edges) + 1):
        for pairs in combinations(edges, size):
            if is_connected(vertices := sorted(set().union(*pairs)), pairs):
                own = {pair: edges[pair] for pair in pairs}
                found.add(identity({v: labels[v] for v in vertices}, own, directed))
    return found


@cache
def parts(pattern, directed):
    return patterns_in((pattern[0], dict(pattern[1])), directed) - {pattern}


def has_shape(pattern, shape):
    labels, edges = pattern
    ends = [end for pair, _ in edges for end in pair]
    is_tree = len(edges) == len(labels) - 1
    is_path = is_tree and all(ends.count(end) <= 2 for end in ends)
    return {"any": True, "tree": is_tree, "path": is_path}[shape]


def covers(graphs, directed, shape="any"):
    found = defaultdict(set)
    for row, graph in enumerate(graphs):
        for pattern in patterns_in(graph, directed):
            found[pattern].add(row)
    return {pattern: rows for pattern, rows in found.items() if has_shape(pattern, shape)}


def of_kind(graphs, directed, kind, min_count, shape="any"):
    """The patterns of a kind, single vertices among them, with their counts."""
    counts = {p: len(rows) for p, rows in covers(graphs, directed, shape).items()}
    counts = {p: count for p, count in counts.items() if count >= min_count}
    pairs = [(part, whole) for whole in counts for part in parts(whole, directed)]
    equal = [(part, whole) for part, whole in pairs if counts[part] == counts[whole]]
    beaten = {
        "frequent": set(),
        "closed": {part for part, _ in equal},
        "maximal": {part for part, _ in pairs},
        "generator": {whole for _, whole in equal}
        | {p for p in counts if counts[p] == len(graphs)},
    }[kind]
    return {pattern: count for pattern, count in counts.items() if pattern not in beaten}


def two_counts(graphs, directed, inside, shape="any"):
    """For each pattern, its graphs in a class and outside it."""
    found = covers(graphs, directed, shape)
    return {p: (len(rows & inside), len(rows - inside)) for p, rows in found.items()}


def minimal_contrasts(counts, directed):
    jumping = {p for p, (_, b) in counts.items() if not b}
    return {p: counts[p] for p in jumping if not parts(p, directed) & jumping}


def in_pieces(graph, directed, has_lone):
    """Every set of edges, with their ends or with any vertices that include those."""
    labels, edges = graph
    return {
        identity({v: labels[v] for v in vertices}, {pair: edges[pair] for pair in pairs}, directed)
        for vertices in subsets(range(len(labels)))
        for pairs in [set(), *subsets([pair for pair in edges if {*pair} <= vertices])]
        if has_lone or set().union(*pairs) == vertices
    }


def minimal_in_pieces(graphs, directed, inside, has_lone):
    held = [in_pieces(graph, directed, has_lone) for graph in graphs]
    others = (own for row, own in enumerate(held) if row not in inside)
    jumping = set().union(*held).difference(*others)
    minimal = set()
    for p in sorted(jumping, key=lambda p: len(p[0]) + len(p[1])):
        if not in_pieces((p[0], dict(p[1])), directed, has_lone) & minimal:
            minimal.add(p)
    return {p: sum(p in own for own in held) for p in minimal}


def fisher(a, b, positives, negatives):
    ways = (math.comb(positives, j) * math.comb(negatives, a + b - j) for j in range(a, a + b + 1))
    return sum(ways) / math.comb(positives + negatives, a + b)


def subsets(vertices):
    return (set(s) for size in range(len(vertices)) for s in combinations(vertices, size + 1))


def average_degree(weights, region):
    return 2 * sum(w for pair, w in weights.items() if {*pair} <= region) / len(region)


def scan_statistic(pairs, region):
    m, w = len(pairs), sum({*pair} <= region for pair in pairs)
    mean = sum(end in region for pair in pairs for end in pair) ** 2 / (4 * m)
    if w <= mean:
        return 0
    return w * math.log(w / mean) + ((m - w) * math.log((m - w) / (m - mean)) if m > w else 0)


def discrepancy(marked, reward, region):
    return reward * len(region & marked) - len(region - marked)
