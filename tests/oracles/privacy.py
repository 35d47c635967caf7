"""The measures of anonymity, the cheapest hiding and a release's bounds, from their definitions."""

import math
from collections import Counter, defaultdict
from itertools import accumulate, combinations, combinations_with_replacement, product


def anonymity(keys, secrets, is_ordered, l):
    """Return k, distinct l, entropy l, the bound on c, and t."""
    classes = defaultdict(list)
    for key, secret in zip(keys, secrets, strict=True):
        classes[key].append(secret)
    whole = Counter(secret for secret in secrets if secret is not None)
    tallies = [Counter(s for s in own if s is not None) for own in classes.values()]
    if not all(tallies):
        return min(map(len, classes.values())), 0, 0, math.inf, 1

    def entropy(tally):
        return -sum(n / tally.total() * math.log(n / tally.total()) for n in tally.values())

    def recursive(tally):
        counts = sorted(tally.values(), reverse=True)
        return counts[0] / sum(counts[l - 1 :]) if counts[l - 1 :] else math.inf

    def distance(tally):
        gaps = [tally[v] / tally.total() - whole[v] / whole.total() for v in sorted(whole)]
        if is_ordered:
            return sum(map(abs, accumulate(gaps))) / max(len(gaps) - 1, 1)
        return sum(map(abs, gaps)) / 2

    return (
        min(map(len, classes.values())),
        min(map(len, tallies)),
        math.exp(min(map(entropy, tallies))),
        max(map(recursive, tallies)),
        max(map(distance, tallies)),
    )


def count(rows, itemset):
    return sum(set(itemset) <= set(row) for row in rows)


def fewest_deletions(rows, itemsets, min_count):
    items = set().union(*itemsets)
    cells = [(place, item) for place, row in enumerate(rows) for item in row if item in items]
    for size in range(len(cells) + 1):
        for gone in combinations(cells, size):
            left = [[i for i in row if (place, i) not in gone] for place, row in enumerate(rows)]
            if all(count(left, itemset) < min_count for itemset in itemsets):
                return size
    raise AssertionError


def possible_counts(items, n_rows, stated, itemset):
    """Try every data set of so many rows, and keep those that have the stated counts."""
    kinds = [
        [i for i, held in zip(items, bits, strict=True) if held]
        for bits in product([0, 1], repeat=len(items))
    ]
    return {
        count(rows, itemset)
        for rows in combinations_with_replacement(kinds, n_rows)
        if all(count(rows, known) == n for known, n in stated)
    }
