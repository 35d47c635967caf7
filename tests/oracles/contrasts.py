"""Contrast patterns, by trying every set against the definitions."""

import functools
import math
from fractions import Fraction
from itertools import combinations
from statistics import NormalDist, fmean, variance


def ratio(top, bottom):
    return float(Fraction(top) / Fraction(bottom)) if bottom else math.inf if top else math.nan


@functools.cache
def fisher(a, b, p, n):
    ways = sum(math.comb(p, j) * math.comb(n, a + b - j) for j in range(a, min(p, a + b) + 1))
    return ratio(ways, math.comb(p + n, a + b))


def pearson(a, b, c, d):
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return ratio((a + b + c + d) * (a * d - b * c) ** 2, margins) if margins else 0


def measures(a, b, p, n):
    rows, inside, outside = p + n, Fraction(a, p), Fraction(b, n)
    cells = [(a, a + b, p), (b, a + b, n), (p - a, rows - a - b, p), (n - b, rows - a - b, n)]
    return {
        "growth_rate": ratio(inside, outside) if a else 0,
        "support_difference": float(abs(inside - outside)),
        "signed_difference": float(inside - outside),
        "wracc": ratio(a * n - b * p, rows**2),
        "generalization_quotient": a / (b + 1),
        "odds_ratio": ratio(a * (n - b), b * (p - a)),
        "gain": a and inside * (math.log2(inside * rows / (a + b)) - math.log2(p / rows)),
        "mutual_information": sum(
            o / rows * math.log2(o * rows / (r * c)) for o, r, c in cells if o
        ),
        "chi_squared": pearson(a, b, p - a, n - b),
        "p_value": fisher(a, b, p, n),
        "tpr": a / p,
        "fpr": b / n,
        "strength": a and float(inside**2 / (inside + outside)),
        "confidence": ratio(a, a + b),
    }


def welch(own, rest):
    """Return the two-sided p, and whether the first mean is the greater."""
    if min(len(own), len(rest)) < 2 or math.isclose(fmean(own), fmean(rest), abs_tol=1e-11):
        return 1, False
    error = math.sqrt(variance(own) / len(own) + variance(rest) / len(rest))
    lead = fmean(own) - fmean(rest)
    return 2 * NormalDist().cdf(-abs(lead) / error) if error else 0, lead > 0


def subsets(pattern, sizes=None):
    sizes = range(1, len(pattern)) if sizes is None else sizes
    return [frozenset(some) for size in sizes for some in combinations(pattern, size)]


def canonical(pattern):
    return len(pattern), sorted(pattern)


class Contrast:
    """One class against the rest. `fit` says whether two items may stand together."""

    def __init__(self, rows, is_target, fit=lambda x, y: True, max_size=9):
        self.rows, self.items = rows, sorted(set().union(*rows))
        self.target = frozenset(i for i, own in enumerate(is_target) if own)
        self.p, self.n = len(self.target), len(rows) - len(self.target)
        self.cover = functools.cache(lambda x: frozenset(i for i, r in enumerate(rows) if x <= r))
        self.all, level = [], [()]
        for _ in range(max_size):
            level = [
                (*x, item)
                for x in level
                for item in self.items
                if all(other < item and fit(other, item) for other in x)
                and self.cover(frozenset((*x, item)))
            ]
            self.all += map(frozenset, level)
        self.patterns = [x for x in self.all if self.counts(x)[0]]

    def counts(self, x):
        a = len(self.cover(x) & self.target)
        return a, len(self.cover(x)) - a

    def measure(self, x, name):
        if name.startswith("sup_max_k"):
            most = max(self.counts(y)[1] for y in subsets(x, [min(int(name[-2]), len(x))]))
            return float(Fraction(self.counts(x)[0], self.p) - Fraction(most, self.n))
        return measures(*self.counts(x), self.p, self.n)[name]

    def has_idle_item(self, x):
        if len(x) == 1:
            return self.measure(x, "wracc") <= 0
        return any(fisher(*self.counts(x), *self.counts(x - {i})) > 0.05 for i in x)

    def has_own_lead(self, x, taken, values, level):
        rest, lead, spread = set(range(len(self.rows))), 0, 0
        for y in [*taken, frozenset()]:
            stratum, rest = rest & self.cover(y), rest - self.cover(y)
            every, own = [values[i] for i in stratum], stratum & self.cover(x)
            if own:
                lead += sum(values[i] for i in own) - len(own) * max(fmean(every), fmean(values))
            if own < stratum and own:
                spread += len(own) * (len(every) - len(own)) / len(every) * variance(every)
        return spread > 0 and NormalDist().cdf(-lead / math.sqrt(spread)) <= level

    def diverse(self, ordered, top, level, values=None):
        values, taken = values or [int(i in self.target) for i in range(len(self.rows))], []
        for x in ordered:
            covers = [(self.cover(x), self.cover(y)) for y in taken]
            is_wanted = len(taken) < top and all(2 * len(s & t) <= len(s | t) for s, t in covers)
            if is_wanted and (not taken or self.has_own_lead(x, taken, values, level)):
                taken.append(x)
        return taken

    def of_kind(self, kind, least=1, min_growth=2, **given):
        def growth(x):
            return self.measure(x, "growth_rate")

        def tpr(x):
            return self.measure(x, "tpr")

        def fpr(x):
            return self.measure(x, "fpr")

        common = [x for x in self.patterns if self.counts(x)[0] >= least]
        emerging = {x for x in common if growth(x) >= min_growth}
        tolerant = {x for x in common if fpr(x) <= given.get("max_other_support", 0)}

        def minimal(family):
            return [x for x in family if not any(y < x for y in family)]

        def is_free(x):
            return all(self.cover(x - {i}) != self.cover(x) for i in x)

        def is_chi(x):
            return not any(y < x and growth(y) >= growth(x) for y in emerging) and all(
                pearson(*self.counts(x), *self.counts(y)) >= given["min_chi_squared"]
                for y in subsets(x, [len(x) - 1])
                if y
            )

        def dominates(y, x):
            new, old = self.cover(y), self.cover(x)
            return (
                new & self.target >= old & self.target
                and new - self.target <= old - self.target
                and (new != old or y < x)
            )

        factor, exponent = given.get("factor"), given.get("exponent")
        return {
            "emerging": lambda: emerging,
            "minimal-emerging": lambda: minimal(emerging),
            "maximal-emerging": lambda: [x for x in emerging if not any(y > x for y in emerging)],
            "strong-emerging": lambda: [
                x for x in emerging if all(tpr(x | {i}) < tpr(x) for i in set(self.items) - x)
            ],
            "jumping": lambda: tolerant,
            "strong-jumping": lambda: minimal(tolerant),
            "noise-tolerant": lambda: minimal(tolerant),
            "delta-discriminative": lambda: [
                x for x in common if self.counts(x)[1] <= given["max_other_count"] and is_free(x)
            ],
            "chi": lambda: filter(is_chi, emerging),
            "balanced": lambda: [
                x
                for x in common
                if ratio(factor * math.exp(exponent * tpr(x)), fpr(x)) >= min_growth
            ],
            "converging": lambda: [x for x in common if fpr(x) <= factor * tpr(x) ** exponent],
            "conditional": lambda: [
                x for x in emerging if sum(x <= set(row) for row in given["context"]) >= 2
            ],
            "relevant": lambda: [
                x for x in common if not any(dominates(y, x) for y in [frozenset(), *common])
            ],
        }[kind]()


def contrast_sets(rows, classes, least_difference, alpha):
    from scipy.stats import chi2_contingency

    groups = [
        [row for row, c in zip(rows, classes, strict=True) if c == own] for own in set(classes)
    ]
    items, found, level = sorted(set().union(*rows)), set(), alpha

    def counts(x):
        return [sum(x <= row for row in group) for group in groups]

    def supports(x):
        return [Fraction(count, len(group)) for count, group in zip(counts(x), groups, strict=True)]

    for size in range(1, len(items) + 1):
        candidates = [
            x
            for x in subsets(items, [size])
            if all(float(max(supports(y))) >= least_difference for y in subsets(x, [size - 1]))
        ]
        level = min(level, alpha / (2**size * max(len(candidates), 1)))
        for x in candidates:
            if float(max(supports(x)) - min(supports(x))) >= least_difference:
                lacking = [len(g) - count for g, count in zip(groups, counts(x), strict=True)]
                test = chi2_contingency([counts(x), lacking], correction=False)
                if test.expected_freq.min() >= 5 and test.pvalue <= level:
                    found.add(x)
    return found
