"""Places and movement, by their definitions and with no index."""

import math
from itertools import combinations, product
from statistics import median

import numpy as np

RADIUS = 6_371_008.8


def great_circle(a, b):
    lon_a, lat_a, lon_b, lat_b = map(math.radians, (*a, *b))
    share = math.sin((lat_b - lat_a) / 2) ** 2
    share += math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    return 2 * RADIUS * math.asin(math.sqrt(share))


def subsets(things, least):
    return [c for size in range(least, len(things) + 1) for c in combinations(things, size)]


def row_instances(points, features, distance, metric=math.dist):
    """`points` are ``(feature, x, y)``."""
    choices = [[i for i, point in enumerate(points) if point[0] == f] for f in features]
    return [
        rows
        for rows in product(*choices)
        if all(metric(points[a][1:], points[b][1:]) <= distance for a, b in combinations(rows, 2))
    ]


def colocations(points, distance, metric=math.dist):
    """Map each set of features with a row instance to its ratios and the points that take part."""
    found = {}
    for features in subsets(sorted({point[0] for point in points}), 2):
        if rows := row_instances(points, features, distance, metric):
            own = zip(features, zip(*rows, strict=True), strict=True)
            ratios = [len(set(taking)) / sum(p[0] == f for p in points) for f, taking in own]
            found[features] = ratios, sorted({i for row in rows for i in row})
    return found


def colocation_rules(points, distance, least):
    found = {}
    for features, (ratios, _) in colocations(points, distance).items():
        wholes = row_instances(points, features, distance)
        for left in subsets(features, 1)[:-1] if min(ratios) >= least else ():
            extended = {tuple(row[features.index(f)] for f in left) for row in wholes}
            right = tuple(f for f in features if f not in left)
            found[left, right] = len(extended) / len(row_instances(points, left, distance))
    return found


def clusters(at, distance, least):
    """`at` maps objects to positions."""
    near = {a: {b for b in at if math.dist(at[a], at[b]) <= distance} for a in at}
    cores, found = {a for a in at if len(near[a]) >= least}, []
    for core in cores:
        part = {core}
        while (larger := set().union(*(near[a] for a in part)) & cores) > part:
            part = larger
        found.append(set().union(*(near[a] for a in part)))
    return found


def enclosing_radius(points):
    """The smallest circle passes through two or three of the points."""
    points = [complex(*point) for point in points]
    centres = [(a + b) / 2 for a, b in combinations(points, 2)]
    for a, b, c in combinations(points, 3):
        if area := ((b - a).conjugate() * (c - a)).imag:
            centres.append(
                a + (abs(b - a) ** 2 * (c - a) - abs(c - a) ** 2 * (b - a)) / (2j * area)
            )
    return min(max(abs(point - centre) for point in points) for centre in centres)


def groups(ticks, kind, distance, least, min_ticks):
    """`ticks` has a mapping from objects to positions for each tick."""
    dense = [clusters(at, distance, least) for at in ticks]

    def is_together(objects, tick):
        if kind != "flock":
            return any(set(objects) <= cluster for cluster in dense[tick])
        at = ticks[tick]
        return set(objects) <= at.keys() and (
            enclosing_radius([at[each] for each in objects]) <= distance + 1e-9
        )

    valid = []
    for objects in subsets(sorted(set().union(*ticks)), least):
        own = {tick for tick in range(len(ticks)) if is_together(objects, tick)}
        spans = [set(range(a, b)) for a, b in combinations(range(len(ticks) + 1), 2)]
        choices = [own] if kind == "swarm" else [span for span in spans if span <= own]
        valid += [(set(objects), times) for times in choices if len(times) >= min_ticks]
    return sorted(
        (sorted(objects), sorted(times))
        for objects, times in valid
        if not any(objects <= o and times <= t and (o, t) != (objects, times) for o, t in valid)
    )


def routes(tracks, least, max_delay):
    """`tracks` are lists of ``(place, time)``. Map each route to its count and its steps' times."""
    firsts = {}
    for number, track in enumerate(tracks):
        for visits in subsets(track, 2):
            places, times = zip(*visits, strict=True)
            if max(np.diff(times)) <= max_delay:
                firsts.setdefault(places, {}).setdefault(number, np.diff(times))
    return {
        places: (
            len(own),
            *(
                [pick(step) for step in zip(*own.values(), strict=True)]
                for pick in (min, median, max)
            ),
        )
        for places, own in firsts.items()
        if len(own) >= least
    }


def relations(x, y, distance):
    """Name the relations of one Shapely geometry to another, from their intersection matrix."""
    matrix = x.relate(y)
    meets, interiors_meet = matrix[:2] + matrix[3:5] != "FFFF", matrix[0] != "F"
    contains, within = meets and matrix[6:8] == "FF", meets and matrix[2] + matrix[5] == "FF"
    holds = {
        "close_to": x.distance(y) <= distance,
        "intersects": meets,
        "disjoint": not meets,
        "touches": meets and not interiors_meet,
        "overlaps": interiors_meet and not (contains or within),
        "contains": contains,
        "within": within,
        "west_of": x.bounds[2] < y.bounds[0],
        "east_of": x.bounds[0] > y.bounds[2],
        "south_of": x.bounds[3] < y.bounds[1],
        "north_of": x.bounds[1] > y.bounds[3],
    }
    return {name for name, is_so in holds.items() if is_so}


def spatial_rules(shapes, reference, distance, asked, above, least):
    """`shapes` are ``(feature, geometry)``. Map rules of one item a side to their counts."""
    rows = [
        {
            (relation, kind)
            for j, (feature, y) in enumerate(shapes)
            for relation in relations(x, y, distance) & set(asked)
            for kind in (feature, *above.get(feature, ()))
            if i != j
        }
        for i, (own, x) in enumerate(shapes)
        if own == reference
    ]

    def implies(a, b):
        meetings = ("touches", "overlaps", "contains", "within")
        wider = ("intersects", "close_to") if a[0] in (*meetings, "intersects") else ()
        return b[0] in (a[0], *wider) and b[1] in (a[1], *above.get(a[1], ()))

    counts = {
        (" ".join(a), " ".join(b)): sum({a, b} <= row for row in rows)
        for a, b in product(set().union(*rows), repeat=2)
        if not (implies(a, b) or implies(b, a))
    }
    return {rule: count for rule, count in counts.items() if count >= least}


def periods(is_in, bar):
    """Periodica's periods, given the power that a frequency must pass."""
    x, n = np.array(is_in) - np.mean(is_in), len(is_in)
    alike = [round(sum(x[: n - lag] * x[lag:]) / (n - lag), 11) for lag in range(n)]
    found = set()
    for k in range(2, n // 2 + 1):
        lags = [lag for lag in range(2, n // 2 + 1) if n / (k + 1) <= lag <= n / (k - 1)]
        around = median(power(x, j) for j in range(k // 2, min(2 * k, n // 2) + 1))
        if lags and power(x, k) > max(bar + 1e-7, around * math.log2(100 * (n // 2 + 1))):
            lag = max(lags, key=alike.__getitem__)
            found |= {lag} if 0 < alike[lag] >= max(alike[lag // 2 : lag + 2]) else set()
    return found


def power(x, k):
    return abs(sum(x * np.exp(-2j * np.pi * k * np.arange(len(x)) / len(x)))) ** 2


def fold_score(inside, outside, period):
    def share(ticks, phase):
        return sum(tick % period == phase for tick in ticks) / len(ticks)

    return sum(max(0, share(inside, j) - share(outside, j)) for j in range(period))
