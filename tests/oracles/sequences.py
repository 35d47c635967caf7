"""Sequential patterns from their definitions. A pattern is a tuple of sorted tuples of items."""

from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, product
from math import inf
from statistics import pstdev


def size(pattern):
    return sum(map(len, pattern))


def parts(event):
    return [part for k in range(1, len(event) + 1) for part in combinations(event, k)]


def position_tuples(times, length, steps=None, visits=None, window=inf, **limits):
    """Every rising tuple of positions that the limits allow. `steps` has limits for each step."""

    def fits(i, j, min_gap=0, max_gap=inf, min_delay=0, max_delay=inf):
        is_one_visit = visits is None or visits[i] == visits[j]
        is_near = min_gap <= j - i - 1 <= max_gap
        return is_one_visit and is_near and min_delay <= times[j] - times[i] <= max_delay

    steps = steps or [{}] * (length - 1)
    return [
        places
        for places in combinations(range(len(times)), length)
        if times[places[-1]] - times[places[0]] <= window
        and all(
            fits(*pair, **limits | own) for pair, own in zip(pairwise(places), steps, strict=True)
        )
    ]


def occurrences(sequence, times, **limits):
    """Map each pattern that the sequence holds to all its occurrences, the earliest first."""
    found = {}
    for length in range(1, len(sequence) + 1):
        if "steps" not in limits or len(limits["steps"]) == length - 1:
            for places in position_tuples(times, length, **limits):
                for pattern in product(*(parts(sequence[i]) for i in places)):
                    found.setdefault(pattern, []).append(places)
    return found


def covers(data, times, visits=None, **limits):
    found = {}
    for row, sequence in enumerate(data):
        own = occurrences(sequence, times[row], visits=visits and visits[row], **limits)
        for pattern, places in own.items():
            found.setdefault(pattern, {})[row] = places
    return found


@cache
def holds(outer, inner):
    return any(
        all(set(event) <= set(outer[i]) for event, i in zip(inner, places, strict=True))
        for places in combinations(range(len(outer)), len(inner))
    )


def below(pattern, others):
    return [other for other in others if size(other) < size(pattern) and holds(pattern, other)]


def of_kind(counts, kind, min_count, n_rows):
    frequent = {pattern: count for pattern, count in counts.items() if count >= min_count}
    lost = set()
    for outer, count in frequent.items() if kind != "frequent" else ():
        rivals = [p for p in frequent if kind == "maximal" or frequent[p] == count]
        inside = below(outer, rivals)
        lost |= (
            set(inside) if kind != "generator" else {outer} if inside or count == n_rows else set()
        )
    return {pattern: count for pattern, count in frequent.items() if pattern not in lost}


def admits(
    pattern,
    min_size=1,
    max_size=None,
    must_contain=(),
    starts_with=(),
    ends_with=(),
    only=None,
    exclude=(),
):
    items = set().union(*pattern)
    return (
        min_size <= size(pattern) <= (max_size or inf)
        and set(must_contain) <= items
        and (only is None or items <= {*only, *must_contain, *starts_with, *ends_with})
        and not items & set(exclude)
        and (not starts_with or bool(set(starts_with) & set(pattern[0])))
        and (not ends_with or bool(set(ends_with) & set(pattern[-1])))
    )


def best(scores, top):
    return sorted(scores, key=lambda pattern: (-scores[pattern], size(pattern), pattern))[:top]


def largest_family(occurrences, are_compatible):
    """The size of the largest family in which every two are compatible, by trying them all."""
    if not occurrences:
        return 0
    first, *rest = occurrences
    fitting = [other for other in rest if are_compatible(first, other)]
    with_it = 1 + largest_family(fitting, are_compatible)
    return max(with_it, largest_family(rest, are_compatible)) if len(rest) > with_it else with_it


def non_overlapping(occurrences):
    return largest_family(occurrences, lambda x, y: all(i != j for i, j in zip(x, y, strict=True)))


def episode_count(occurrences, times):
    spans = sorted({(times[places[0]], times[places[-1]]) for places in occurrences})
    return largest_family(spans, lambda x, y: x[1] < y[0] or y[1] < x[0])


def rules(counts, min_count, min_confidence, non_redundant):
    found = {
        (whole[:cut], whole[cut:]): (count, counts[whole[:cut]], counts[whole[cut:]])
        for whole, count in counts.items()
        for cut in range(1, len(whole))
        if count >= min_count and count / counts[whole[:cut]] >= min_confidence
    }

    def is_redundant(left, right):
        return any(
            other != (left, right)
            and theirs[:2] == found[left, right][:2]
            and holds(left, other[0])
            and holds(other[0] + other[1], left + right)
            for other, theirs in found.items()
        )

    return {rule: own for rule, own in found.items() if not (non_redundant and is_redundant(*rule))}


def location(inside, outside, n_inside, n_outside):
    """The best score, its least cut, whether the class is earlier, and the greater deviation."""
    choices = []
    for cut in sorted({*inside, *outside}):
        early = [sum(place <= cut for place in own) for own in (inside, outside)]
        earlier = min(early[0] / n_inside, (len(outside) - early[1]) / n_outside)
        later = min((len(inside) - early[0]) / n_inside, early[1] / n_outside)
        choices.append((max(earlier, later), cut, earlier >= later))
    deviation = max(pstdev(own) for own in (inside, outside) if own)
    return *max(choices, key=lambda choice: choice[0]), deviation


def growth(a, b, n_inside, n_outside):
    return Fraction(a * n_outside, b * n_inside) if b else inf
