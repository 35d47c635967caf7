"""Itemsets and rules by brute force, straight from their definitions."""

from itertools import combinations


def subsets(items):
    items = sorted(items)
    return (frozenset(c) for size in range(len(items) + 1) for c in combinations(items, size))


def count(baskets, itemset):
    return sum(itemset <= set(basket) for basket in baskets)


def itemsets(
    baskets,
    min_count,
    kind="frequent",
    min_size=1,
    max_size=None,
    must_contain=(),
    only=None,
    exclude=(),
):
    items = frozenset().union(*baskets)
    counts = {x: count(baskets, x) for x in subsets(items)}
    is_of_kind = {
        "frequent": lambda x: True,
        "closed": lambda x: all(counts[x | {i}] < counts[x] for i in items - x),
        "maximal": lambda x: all(counts[x | {i}] < min_count for i in items - x),
        "generator": lambda x: all(counts[x - {i}] > counts[x] for i in x),
    }[kind]
    allowed = (items if only is None else {*only, *must_contain}) - set(exclude)
    return {
        x: n
        for x, n in counts.items()
        if n >= min_count
        and is_of_kind(x)
        and min_size <= len(x) <= (len(items) if max_size is None else max_size)
        and set(must_contain) <= x <= allowed
    }


def rules(
    baskets,
    min_count,
    min_confidence=0,
    max_consequent=1,
    antecedent=None,
    consequent=None,
    **limits,
):
    """Map (antecedent, consequent) to their counts: together, and each alone."""
    counts = itemsets(baskets, min_count)
    return {
        (z - y, y): (n, counts[z - y], counts[y])
        for z, n in itemsets(baskets, min_count, **limits).items()
        for y in subsets(z)
        if 0 < len(y) < len(z)
        and len(y) <= (max_consequent or len(z))
        and n / counts[z - y] >= min_confidence
        and (antecedent is None or z - y <= set(antecedent))
        and (consequent is None or y <= set(consequent))
    }
