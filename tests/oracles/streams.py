"""The answers of streams, by brute force or a row at a time, from their definitions."""

import math
from collections import Counter
from fractions import Fraction

from tests.oracles.itemsets import itemsets, subsets


def lossy_table(items, width):
    """Map each item that has an entry to its f and its delta."""
    table = {}
    for n, item in enumerate(items, 1):
        bucket = math.ceil(n / width)
        f, delta = table.get(item, (0, bucket - 1))
        table[item] = (f + 1, delta)
        if n % width == 0:
            table = {e: entry for e, entry in table.items() if sum(entry) > bucket}
    return table


def true_counts(baskets, weights=None):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        for itemset in filter(None, subsets(basket)):
            counts[itemset] += weight
    return counts


def damped_supports(baskets, decay):
    weights = [Fraction(str(decay)) ** age for age in range(len(baskets))][::-1]
    return {x: weight / sum(weights) for x, weight in true_counts(baskets, weights).items()}


def weighted_maximal(baskets, weights, bar):
    def mean(itemset):
        return sum(Fraction(str(weights.get(item, 1))) for item in itemset) / len(itemset)

    passing = {x: n for x, n in true_counts(baskets).items() if n * mean(x) >= bar}
    return {x: n for x, n in passing.items() if not any(x < y for y in passing)}


def emerging(before, after, min_count, min_growth):
    earlier = true_counts(before)
    found = itemsets(after, min_count).items()
    return {x: (a, earlier[x]) for x, a in found if a >= min_growth * earlier[x]}


def drift(before, after, min_count):
    old, new = (set(itemsets(window, min_count)) for window in (before, after))
    return 1 - Fraction(len(old & new), len(old | new)) if old | new else 0
