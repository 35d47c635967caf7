"""Trees and voting rules, straight from their definitions. A row is a dict, or a set of items."""

import math
from collections import Counter
from itertools import combinations, pairwise
from statistics import mean, median, pstdev


def entropy_gain(node, sides):
    def bits(labels):
        return -sum(n * math.log(n / len(labels)) for n in Counter(labels).values())

    return (bits(sides[0] + sides[1]) - bits(sides[0]) - bits(sides[1])) / len(node)


def hellinger(node, sides):
    def against_rest(c):
        inside = node.count(c)
        roots = (
            math.sqrt(s.count(c) / inside) - math.sqrt((len(s) - s.count(c)) / (len(node) - inside))
            for s in sides
        )
        return sum(root**2 for root in roots)

    return max(map(against_rest, set(node)))


def splits(column):
    """Yield the positions on both sides of each test of a column of numbers, or of names."""
    known = [(i, value) for i, value in enumerate(column) if value is not None]
    values = sorted({value for _, value in known})
    if values and isinstance(values[0], str):
        tests = [lambda x, v=v: x == v for v in values if values[1:]]
    else:
        tests = [lambda x, v=v: x < v for _, v in pairwise(values)]
    for test in tests:
        yield [i for i, x in known if test(x)], [i for i, x in known if not test(x)]


def best_gain(columns, labels, criterion):
    gains = (
        criterion(labels, [[labels[i] for i in side] for side in sides])
        for column in columns
        for sides in splits(column)
    )
    return max(gains, default=0)


class Votes:
    """Patterns, as pairs of a set of items and a class, with the training rows."""

    def __init__(self, patterns, rows, labels):
        self.patterns, self.rows, self.labels = patterns, rows, list(labels)
        self.classes, self.sizes = sorted(set(labels)), Counter(labels)
        self._counts = {}

    def count(self, items, c):
        if items not in self._counts:
            pairs = zip(self.rows, self.labels, strict=True)
            self._counts[items] = Counter(label for row, label in pairs if items <= row)
        return self._counts[items][c]

    def supports(self, items, c):
        others = sum(self.count(items, k) for k in self.classes if k != c)
        return self.count(items, c) / self.sizes[c], others / (len(self.rows) - self.sizes[c])

    def strength(self, items, c):
        own, others = self.supports(items, c)
        return own * own / (own + others)

    def raw(self, row, c, weigh):
        return sum(weigh(items, c) for items, own in self.patterns if own == c and items <= row)

    def raws(self, c, weigh):
        return [
            self.raw(r, c, weigh) for r, own in zip(self.rows, self.labels, strict=True) if own == c
        ]

    def caep(self, rows, c):
        raws = self.raws(c, self.strength)
        base = median(raws) or min(filter(None, raws), default=1)
        return [self.raw(row, c, self.strength) / base for row in rows]

    def caecp(self, rows, c):
        def difference(items, c):
            return abs(self.supports(items, c)[0] - self.supports(items, c)[1])

        raws = self.raws(c, difference)
        centre, spread = mean(raws), pstdev(raws) or 1
        return [
            math.exp((self.raw(row, c, difference) - centre) / spread)
            * any(items <= row for items, _ in self.patterns)
            for row in rows
        ]

    def jep(self, rows, c):
        return [self.raw(row, c, lambda items, c: self.supports(items, c)[0]) for row in rows]

    def pbc4cip(self, rows, c):
        supports = [(items, self.supports(items, c)[0]) for items, _ in self.patterns]
        weight = (1 - self.sizes[c] / len(self.rows)) / (sum(s for _, s in supports) or math.inf)
        return [weight * sum(s for items, s in supports if items <= row) for row in rows]

    def bcep(self, rows, c):
        def chance(items):
            return (self.count(items, c) + 1) / (self.sizes[c] + 2) if items else 1

        def score(row):
            covered, product = frozenset(), self.sizes[c] / len(self.rows)
            while useful := [p for p in self.patterns if p[0] <= row and p[0] - covered]:
                items, _ = min(
                    useful,
                    key=lambda p: (-round(self.strength(*p), 12), len(p[0]), len(p[0] - covered)),
                )
                product, covered = (
                    product * chance(items) / chance(items & covered),
                    covered | items,
                )
            return product * math.prod(chance(frozenset([item])) for item in row - covered)

        return list(map(score, rows))

    def cba(self):
        """Return the list of rules, and the classes of the rows that it leaves."""

        def rank(rule):
            right, matched = self.count(*rule), sum(self.count(rule[0], c) for c in self.classes)
            return -right / matched, -right, len(rule[0]), sorted(rule[0])

        left, kept, wrong = list(zip(self.rows, self.labels, strict=True)), [], 0
        prefixes = [(len(left) - max(self.sizes.values()), [], self.sizes)]
        for items, c in sorted(self.patterns, key=rank):
            if c in (covered := [label for row, label in left if items <= row]):
                kept, wrong = [*kept, (items, c)], wrong + len(covered) - covered.count(c)
                left = [pair for pair in left if not items <= pair[0]]
                rest = Counter(label for _, label in left)
                prefixes.append((wrong + len(left) - max(rest.values(), default=0), kept, rest))
        return min(prefixes, key=lambda prefix: prefix[0])[1:]


def deeps(row, rows, labels, c, tolerance):
    def agrees(name, value):
        if value is None or row[name] is None or isinstance(value, str | bool):
            return value is not None and value == row[name]
        known = [other[name] for other in rows if other[name] is not None]
        return abs(value - row[name]) <= tolerance * (max(known) - min(known))

    reduced = [{name for name, value in other.items() if agrees(name, value)} for other in rows]
    own, others = (
        [r for r, k in zip(reduced, labels, strict=True) if (k == c) == s] for s in (1, 0)
    )
    return mean(not any(items <= other for other in others) for items in own)


def shortest_difference(row, sample):
    """Return the fewest of a row's items that no row of the sample holds, or its items plus 1."""
    for size in range(1, len(row) + 1):
        for items in combinations(row, size):
            if not any(other.issuperset(items) for other in sample):
                return size
    return len(row) + 1
