"""The same definitions, for data with too many items to try every subset."""


def itemsets(baskets, min_count):
    """Return a mapping from itemset to count for each kind."""
    covers = {}
    for row, basket in enumerate(baskets):
        for item in basket:
            covers[item] = covers.get(item, 0) | 1 << row
    counts = {frozenset(): len(baskets)}

    def extend(itemset, candidates):
        frequent = [(item, rows) for item, rows in candidates if rows.bit_count() >= min_count]
        for i, (item, rows) in enumerate(frequent):
            counts[itemset | {item}] = rows.bit_count()
            extend(itemset | {item}, [(other, rows & theirs) for other, theirs in frequent[:i]])

    extend(frozenset(), covers.items())
    steps = [(x - {item}, x) for x in counts for item in x]
    not_of_kind = {
        "frequent": set(),
        "closed": {less for less, more in steps if counts[less] == counts[more]},
        "maximal": {less for less, _ in steps},
        "generator": {more for less, more in steps if counts[less] == counts[more]},
    }
    return {
        kind: {x: n for x, n in counts.items() if x and x not in others}
        for kind, others in not_of_kind.items()
    }
