"""Summaries by brute force, from their definitions. Data are lists of sets."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np

EPSILON = 1e-9


def holders(data, itemset):
    return {t for t, row in enumerate(data) if itemset <= row}


def canonical(itemset):
    return len(itemset), sorted(itemset)


def occurring(data):
    """The non-empty sets that some row holds, in canonical order."""
    sets = {frozenset(s) for row in data for n in range(len(row)) for s in combinations(row, n + 1)}
    return sorted(sets, key=canonical)


def closure(data, itemset):
    return frozenset.intersection(*(data[t] for t in holders(data, itemset)))


def closed(data, min_count=1):
    sets = (s for s in occurring(data) if closure(data, s) == s)
    return [s for s in sets if len(holders(data, s)) >= min_count]


def first_best(options, score):
    scores = [score(option) for option in options]
    return next(o for o, s in zip(options, scores, strict=True) if s > max(scores) - EPSILON)


# Code tables


def in_cover_order(data, patterns):
    return sorted(patterns, key=lambda s: (-len(s), -len(holders(data, s)), sorted(s)))


def cover(row, ordered):
    parts = []
    for pattern in ordered:
        if pattern <= row:
            parts.append(pattern)
            row = row - pattern
    return parts + [frozenset([item]) for item in sorted(row)]


def usages(data, patterns):
    ordered, total = in_cover_order(data, patterns), Counter()
    for row, copies in Counter(data).items():
        total.update(dict.fromkeys(cover(row, ordered), copies))
    return total


def standard(data):
    counts = Counter(item for row in data for item in row)
    return {item: -math.log2(count / counts.total()) for item, count in counts.items()}


def lengths(used, spelling):
    """The bits of the data and of the table."""
    codes = {s: -math.log2(usage / used.total()) for s, usage in used.items() if usage}
    table = sum(bits + sum(spelling[item] for item in s) for s, bits in codes.items())
    return sum(used[s] * bits for s, bits in codes.items()), table


def total(data, patterns):
    return sum(lengths(usages(data, patterns), standard(data)))


def offered(data, table, candidate):
    """The pruned table with a candidate, or None if it is refused."""
    if total(data, table | {candidate}) > total(data, table) - EPSILON:
        return None
    before, table, queue = usages(data, table), table | {candidate}, set()
    while True:
        now = usages(data, table)
        queue |= {s for s in table if now[s] < before[s]}
        if not queue:
            return table
        queue.remove(least := min(queue, key=lambda s: (now[s], sorted(s))))
        if total(data, table - {least}) < total(data, table) + EPSILON:
            table = table - {least}
        before = now


def krimp(data, candidates):
    table = set()
    for s in sorted(candidates, key=lambda s: (-len(holders(data, s)), -len(s), sorted(s))):
        if len(s) > 1:
            table = offered(data, table, s) or table
    return table


def unions(data, table, min_count=1, max_size=math.inf):
    """SLIM's candidates, by falling estimate."""
    ordered, used, spelling = in_cover_order(data, table), usages(data, table), standard(data)
    together = Counter(pair for row in data for pair in combinations(cover(row, ordered), 2))
    ranked = []
    for (x, y), z in together.items():
        if z >= min_count and len(x | y) <= max_size:
            guess = used.copy()
            guess.update({x: -z, y: -z, x | y: z})
            ranked.append((round(sum(lengths(guess, spelling)), 7), canonical(x | y)))
    return [frozenset(items) for _, (_, items) in sorted(ranked)]


def slim(data, **limits):
    table = set()
    while True:
        tries = (offered(data, table, s) for s in unions(data, table, **limits))
        if (better := next(filter(None, tries), None)) is None:
            return table
        table = better


def code_length(row, data, table, items):
    """The bits of a row under the table of `data`, with 1 added to every usage."""
    used = usages(data, table)
    whole = used.total() + len(table) + len(items)
    parts = cover(row & items, in_cover_order(data, table))
    return sum(-math.log2((used[part] + 1) / whole) for part in parts)


def universal(number):
    bits = math.log2(2.865064)
    while (number := math.log2(number)) > 0:
        bits += number
    return bits


def diffnorm_total(groups, scopes):
    """`groups` are data by name, and `scopes` map sets of names to sets of patterns."""
    spelling, bits = standard([row for data in groups.values() for row in data]), 0
    for patterns in scopes.values():
        bits += universal(len(patterns) + 1)
        bits += sum(universal(len(s)) + sum(map(spelling.get, s)) for s in patterns)
    for name, data in groups.items():
        own = {s for scope, patterns in scopes.items() if name in scope for s in patterns}
        used, half = usages(data, own), (len(own) + len(spelling)) / 2
        nats = math.lgamma(used.total() + half) - math.lgamma(half)
        nats -= sum(math.lgamma(usage + 0.5) - math.lgamma(0.5) for usage in used.values())
        bits += nats / math.log(2)
    return bits


# Trees


def leaf_bits(cells):
    r = len(cells)

    def likelihood(k):
        return (k / r) ** k * ((r - k) / r) ** (r - k)

    if not r:
        return 1
    regret = sum(math.comb(r, j) * likelihood(j) for j in range(r + 1))
    return 1 - math.log2(likelihood(sum(cells))) + math.log2(regret)


def packed(data, targets, tests, width):
    leaves, edges, bits = [(target, data) for target in targets], set(), 0

    def cost(target, rows):
        return leaf_bits([target in row for row in rows])

    def leads(start, end):
        return start == end or any(leads(b, end) for a, b in edges if a == start)

    def halves(rows, test):
        return [[row for row in rows if (test in row) == side] for side in (True, False)]

    def saving(split):
        (target, rows), test = leaves[split[0]], split[1]
        after = sum(cost(target, half) for half in halves(rows, test))
        return cost(target, rows) - after - 1 - math.log2(width)

    while True:
        splits = [(i, t) for i in range(len(leaves)) for t in tests if not leads(t, leaves[i][0])]
        splits.sort(key=lambda split: (leaves[split[0]][0], split[1]))
        if not splits or saving(best := first_best(splits, saving)) < EPSILON:
            return bits + sum(cost(*leaf) for leaf in leaves)
        target, rows = leaves.pop(best[0])
        leaves += [(target, half) for half in halves(rows, best[1])]
        edges.add((target, best[1]))
        bits += 1 + math.log2(width)


# Tiles and factors


def tile(data, itemset):
    return set(product(holders(data, itemset), itemset))


def greedy_tiles(data, amounts, cost=lambda _: 1):
    amounts, candidates, found = dict(amounts), closed(data), []

    def score(itemset):
        return sum(amounts[cell] for cell in tile(data, itemset)) / cost(itemset)

    while candidates and score(best := first_best(candidates, score)) > EPSILON:
        found.append((best, score(best)))
        amounts |= dict.fromkeys(tile(data, best), 0)
    return found


def ones(data):
    return [(t, item) for t, row in enumerate(data) for item in sorted(row)]


def chances(data):
    """The model of greatest entropy, with the cells that a linear program shows to be forced."""
    from scipy.optimize import linprog, root
    from scipy.special import expit

    items = sorted(set().union(*data))
    cells = list(product(range(len(data)), items))
    lines = [[t == u for t, _ in cells] for u in range(len(data))]
    lines = np.array(lines + [[i == j for _, i in cells] for j in items], float)
    seen = np.array([item in data[t] for t, item in cells], float)

    def can_move(cell):
        away = np.eye(len(cells))[cell] * (2 * seen[cell] - 1)
        moved = linprog(away, A_eq=lines, b_eq=lines @ seen, bounds=(0, 1)).x
        return abs(moved[cell] - seen[cell]) > 1e-6

    is_free = np.array([*map(can_move, range(len(cells)))])

    def model(parameters):
        return np.where(is_free, expit(parameters @ lines), seen)

    fit = root(lambda p: lines @ (model(p) - seen), np.zeros(len(lines)), method="lm", tol=1e-14)
    return dict(zip(cells, model(fit.x), strict=True))


def description_length(data, itemset):
    n, m = len(data), len(set().union(*data))
    density, s = len(ones(data)) / (n * m), len(itemset) + len(holders(data, itemset))
    return -s * math.log2(density) - (n + m - s) * math.log2(1 - density)


def asso(data, confidence, penalty):
    """Each factor with its rows."""
    items, covered, found = set().union(*data), [set() for _ in data], []

    def implies(i, j):
        return len(holders(data, {i, j})) / len(holders(data, {i})) >= confidence

    def gains(factor):
        new = [factor - own for own in covered]
        each = [len(n & row) - penalty * len(n - row) for n, row in zip(new, data, strict=True)]
        return {t: gain for t, gain in enumerate(each) if gain > EPSILON}

    candidates = sorted(
        {frozenset(j for j in items if implies(i, j)) for i in items}, key=canonical
    )
    while candidates and (
        rows := gains(best := first_best(candidates, lambda c: sum(gains(c).values())))
    ):
        found.append((best, set(rows)))
        for t in rows:
            covered[t] |= best
    return found


def from_below(data):
    left, found = set(ones(data)), []

    def gain(itemset):
        return len(tile(data, itemset) & left)

    while left:
        factor = frozenset()
        while True:
            wider = [factor | {i} for i in set().union(*data)]
            steps = sorted((closure(data, s) for s in wider if holders(data, s)), key=canonical)
            if gain(best := first_best(steps, gain)) <= gain(factor):
                break
            factor = best
        found.append((factor, holders(data, factor)))
        left -= tile(data, factor)
    return found


# Sets of patterns


def best_subset(covers, k, score, least_covered=0, max_overlap=None):
    """The first of the best k-subsets of positions that meet the constraints, or None."""
    allowed = [
        chosen
        for chosen in combinations(range(len(covers)), k)
        if len(set().union(*(covers[i] for i in chosen))) >= least_covered
        if max_overlap is None
        or all(len(covers[i] & covers[j]) <= max_overlap for i, j in combinations(chosen, 2))
    ]
    return first_best(allowed, score) if allowed else None


def team_quality(name, covers, classes):
    n = len(classes)
    signatures = [tuple(t in rows for rows in covers) for t in range(n)]
    if name == "coverage":
        return sum(map(any, signatures)) / n
    if name == "entropy":
        return -sum(c / n * math.log2(c / n) for c in Counter(signatures).values())
    if name == "exclusive-coverage":
        return sum(sum(signature) == 1 for signature in signatures)
    if name == "accuracy":
        cells = Counter(zip(signatures, classes, strict=True))
        return sum(max(cells[s, c] for c in classes) for s in set(signatures)) / n
    from scipy.spatial import ConvexHull

    sides = [{t for t in range(n) if (classes[t] == "yes") == side} for side in (False, True)]
    points = [[len(rows & side) / len(side) for side in sides] for rows in covers]
    return ConvexHull([*points, (0, 0), (1, 1), (1, 0)]).volume


def ecclat(data, min_count, min_new):
    sets, covered, found = closed(data, min_count), set(), []

    def score(itemset):
        rows = [data[t] for t in holders(data, itemset)]
        homogeneity = len(itemset) * len(rows) / sum(map(len, rows))
        return homogeneity + np.mean([1 / sum(s <= row for s in sets) for row in rows])

    while adding := [s for s in sets if len(holders(data, s) - covered) >= min_new]:
        found.append((best := first_best(adding, score), score(best)))
        covered |= holders(data, best)
    return found


def sampling_weights(by, data, others=()):
    def weight(s):
        count = len(holders(data, s))
        factors = {"frequency": 1, "area": len(s), "squared-frequency": count}
        return count * factors.get(by, len(others) - len(holders(others, s)))

    return {s: weight(s) for s in occurring(data) if weight(s)}


# Sequences: lists of events, which are sets. A pattern is a tuple of events.


def _occurrence(pattern, free, first):
    """The earliest events from `first` that hold a pattern, with fewer skips than its length."""
    later = range(first + 1, min(first + 2 * len(pattern) - 1, len(free)))
    ways = ((first, *rest) for rest in combinations(later, len(pattern) - 1))
    return next(
        (w for w in ways if all(e <= free[t] for e, t in zip(pattern, w, strict=True))), None
    )


def in_serial_order(sequences, patterns):
    def key(pattern):
        support = sum(bool(_occurrence(pattern, s, t)) for s in sequences for t in range(len(s)))
        tokens = [(i > 0, item) for event in pattern for i, item in enumerate(sorted(event))]
        return -len(tokens), -support, tokens

    return sorted(patterns, key=key)


def serial_cover(sequences, ordered):
    """Each part as its sequence, its pattern and its events."""
    parts = []
    for row, sequence in enumerate(sequences):
        free = list(sequence)
        for pattern, first in product(ordered, range(len(free))):
            if times := _occurrence(pattern, free, first):
                parts.append((row, pattern, times))
                for event, t in zip(pattern, times, strict=True):
                    free[t] -= event
        parts += [(row, (frozenset([i]),), (t,)) for t, event in enumerate(free) for i in event]
    return parts


def serial_lengths(sequences, ordered):
    parts, spelling = serial_cover(sequences, ordered), standard([e for s in sequences for e in s])
    data = table = 0
    for pattern, usage in Counter(pattern for _, pattern, _ in parts).items():
        skips = sum(t[-1] - t[0] + 1 - len(t) for _, own, t in parts if own == pattern)
        fills = usage * (len(pattern) - 1)
        data -= usage * math.log2(usage / len(parts))
        data -= sum(n * math.log2(n / (skips + fills)) for n in (skips, fills) if n)
        if pattern in ordered:
            table += universal(len(pattern)) + universal(usage) + universal(skips + 1)
            table += sum(spelling[item] for event in pattern for item in event)
    return data, table
