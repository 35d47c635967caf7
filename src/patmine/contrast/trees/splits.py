"""The best test of one column, or of a sum of columns, for the rows of a node."""

import math
from typing import NamedTuple

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.bitsets import lowest_bit
from patmine.core.kernel import inlined, subroutine

ORDERED, NAMED, GRADED = range(3)
MOST_TERMS = 3
PLANE_CUTS = 1024
LEAST_GAIN = 1e-9
_LEAST_WEIGHT = 1e-6
_ROWS_A_TERM = 10
_RIDGE = 1e-3


class Cells(NamedTuple):
    """A table, with a line for each column. `Column` explains the places.

    Attributes
    ----------
    first_tests
        The tests of all columns are numbered in turn.
    grades
        A line of degrees for each label. Its tests are plain, very and somewhat, in turn.
    """

    kinds: Int32s
    first_tests: Int32s
    places: Array
    first_grades: Int32s
    grades: Array
    numbers: Array
    is_number: Array
    classes: Int32s


class Bench(NamedTuple):
    """The node that is being split, and room to work.

    Attributes
    ----------
    rows, classes, weights, degrees
        Of the node's rows that have any weight.
    node, left, right
        The weight of each class.
    histogram, is_used
        The same for each place, and a bit for each place that has any. Both are left clear.
    """

    rows: Int32s
    classes: Int32s
    weights: Array
    degrees: Array
    node: Array
    left: Array
    right: Array
    histogram: Array
    is_used: Int64s
    means: Array
    scatter: Array
    by_hellinger: bool


@inlined
def _gain(node: Array, left: Array, right: Array, by_hellinger: bool) -> float:
    """Rate the split into `left` and `right`. Rows that go to neither side count against it."""
    n = n_left = n_right = gain = 0.0
    for c in range(len(node)):
        n, n_left, n_right = n + node[c], n_left + left[c], n_right + right[c]
    if min(n_left, n_right) < _LEAST_WEIGHT:
        return 0.0
    if not by_hellinger:
        for c in range(len(node)):
            gain += _x_log_x(left[c]) + _x_log_x(right[c]) - _x_log_x(left[c] + right[c])
        return (gain + _x_log_x(n_left + n_right) - _x_log_x(n_left) - _x_log_x(n_right)) / n
    for c in range(1 if len(node) == 2 else len(node)):
        if node[c] > 0 and n - node[c] > _LEAST_WEIGHT:
            own, others = 1 / node[c], 1 / (n - node[c])
            a = _root(left[c] * own) - _root((n_left - left[c]) * others)
            b = _root(right[c] * own) - _root((n_right - right[c]) * others)
            gain = max(gain, a * a + b * b)
    return gain


@inlined
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@inlined
def _root(x: float) -> float:
    return math.sqrt(max(x, 0.0))


@inlined
def _add(bench: Bench, place: int, entry: int) -> None:
    bench.histogram[place, bench.classes[entry]] += bench.weights[entry] * bench.degrees[entry]
    bench.is_used[place >> 6] |= 1 << (place & 63)


@subroutine
def _scan(
    bench: Bench, kind: int, n_tests: int, bans: Int32s, first: int, depth: int
) -> tuple[float, int]:
    """Return the best gain and test in the histogram. A test is shut out above its ban's depth."""
    histogram, left, right, n_classes = bench.histogram, bench.left, bench.right, len(bench.node)
    best, best_test, previous = 0.0, 0, -1
    for c in range(n_classes):
        left[c], right[c] = 0.0, bench.node[c] - histogram[n_tests + 1, c]
    for word in range(((n_tests + 1) >> 6) + 1):
        bits, bench.is_used[word] = bench.is_used[word], 0
        while bits:
            place = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            # Of the cuts that part these rows alike, the middle one suits new rows best.
            test = (previous + place - 1) >> 1 if kind == ORDERED else place
            for c in range(n_classes * (kind == NAMED)):
                left[c], right[c] = histogram[place, c], right[c] + left[c] - histogram[place, c]
            is_test = (
                place <= n_tests and min(test, previous + (kind == NAMED)) >= 0 and test < n_tests
            )
            is_test = is_test and depth >= bans[first + test]
            gain = _gain(bench.node, left, right, bench.by_hellinger) if is_test else 0.0
            if gain > best:
                best, best_test = gain, test
            for c in range(n_classes):
                moved = histogram[place, c] * (kind == ORDERED)
                left[c], right[c], histogram[place, c] = left[c] + moved, right[c] - moved, 0.0
            previous = place
    return best, best_test


@subroutine
def best_test(
    cells: Cells, bench: Bench, count: int, column: int, bans: Int32s, depth: int
) -> tuple[float, int]:
    """Return the best gain of a column, and the number of that test within it."""
    first = int(cells.first_tests[column])
    n_tests = cells.first_tests[column + 1] - first
    if cells.kinds[column] != GRADED:
        for entry in range(count):
            _add(bench, cells.places[column, bench.rows[entry]], entry)
        return _scan(bench, cells.kinds[column], n_tests, bans, first, depth)
    sums, best, chosen = bench.histogram, 0.0, 0
    for label in range(n_tests // 3):
        line = cells.first_grades[column] + label
        for entry in range(count):
            row, c = bench.rows[entry], bench.classes[entry]
            if cells.places[column, row] <= n_tests:
                weight, degree, grade = (
                    bench.weights[entry],
                    bench.degrees[entry],
                    cells.grades[line, row],
                )
                for hedge in range(3):
                    fit = _hedged(1.0 * grade, hedge)
                    sums[2 * hedge, c] += weight * min(degree, fit)
                    sums[2 * hedge + 1, c] += weight * min(degree, 1 - fit)
        for hedge in range(3):
            for c in range(len(bench.node)):
                bench.left[c], bench.right[c] = sums[2 * hedge, c], sums[2 * hedge + 1, c]
                sums[2 * hedge, c] = sums[2 * hedge + 1, c] = 0.0
            gain = _gain(bench.node, bench.left, bench.right, bench.by_hellinger)
            if gain > best:
                best, chosen = gain, 3 * label + hedge
    return best, chosen


@inlined
def _hedged(grade: float, hedge: int) -> float:
    return grade if hedge == 0 else grade * grade if hedge == 1 else math.sqrt(grade)


@inlined
def sides_of(cells: Cells, column: int, test: int, row: int) -> tuple[float, float]:
    """Return the degrees to which a row meets the two conditions of a test."""
    place = cells.places[column, row]
    if place > cells.first_tests[column + 1] - cells.first_tests[column]:
        return 0.0, 0.0
    if cells.kinds[column] != GRADED:
        fit = 1.0 * (place <= test if cells.kinds[column] == ORDERED else place == test)
    else:
        label, hedge = divmod(test, 3)
        fit = _hedged(1.0 * cells.grades[cells.first_grades[column] + label, row], hedge)
    return fit, 1 - fit


@inlined
def sum_of(cells: Cells, columns: Int32s, plane: Array, n_terms: int, row: int) -> float:
    """Add up a row's columns, each times its weight in `plane`."""
    total = 0.0
    for term in range(n_terms):
        total += plane[term] * cells.numbers[columns[term], row]
    return total


@subroutine
def best_plane(
    cells: Cells,
    bench: Bench,
    count: int,
    target: int,
    columns: Int32s,
    n_terms: int,
    plane: Array,
    no_bans: Int32s,
) -> float:
    """Write the weights that best set a class apart, then the cut, and return the gain."""
    if count < _ROWS_A_TERM * n_terms or not _discriminant(
        cells, bench, count, target, columns, n_terms
    ):
        return 0.0
    own = other = 0.0
    for term in range(n_terms):
        weight = bench.scatter[term, MOST_TERMS] / bench.scatter[0, MOST_TERMS]
        if not 1e-15 < abs(weight) < 1e15:
            return 0.0
        exponent = math.floor(math.log10(abs(weight))) - 1
        plane[term] = _decimal(round(weight / 10.0**exponent), exponent)
        own += plane[term] * bench.means[1, term]
        other += plane[term] * bench.means[0, term]
    if not 1e-12 * max(abs(own), 1.0) < abs(own - other) < 1e15:
        return 0.0
    # Round cuts, 10 to 100 of which lie between the two means.
    exponent = math.floor(math.log10(abs(own - other))) - 1
    step = 10.0**exponent
    lowest = round((own + other) / (2 * step)) - PLANE_CUTS // 2
    for entry in range(count):
        steps = sum_of(cells, columns, plane, n_terms, bench.rows[entry]) / step - lowest + 1
        _add(
            bench, int(min(max(steps, 0), PLANE_CUTS)) if steps == steps else PLANE_CUTS + 1, entry
        )
    gain, test = _scan(bench, ORDERED, PLANE_CUTS, no_bans, 0, 0)
    plane[MOST_TERMS] = _decimal(lowest + test, exponent)
    return gain


@inlined
def _decimal(digits: int, exponent: int) -> float:
    return digits * 10.0**exponent if exponent >= 0 else digits / 10.0**-exponent


@subroutine
def _discriminant(
    cells: Cells, bench: Bench, count: int, target: int, columns: Int32s, n_terms: int
) -> bool:
    """Leave Fisher's direction in the last column of `scatter`, if both sides have rows."""
    means, scatter = bench.means, bench.scatter
    for i in range(MOST_TERMS + 1):
        means[0, i] = means[1, i] = 0.0
        for j in range(MOST_TERMS):
            scatter[j, i] = 0.0
    for is_second_pass in range(2):
        for entry in range(count):
            row, side, probe = bench.rows[entry], int(bench.classes[entry] == target), 0.0
            for i in range(n_terms):
                probe += cells.numbers[columns[i], row]
            weight = bench.weights[entry]
            means[side, MOST_TERMS] += weight * (math.isfinite(probe) and not is_second_pass)
            for i in range(n_terms * math.isfinite(probe)):
                x = cells.numbers[columns[i], row]
                for j in range(n_terms * is_second_pass):
                    y = cells.numbers[columns[j], row] - means[side, j]
                    scatter[i, j] += weight * (x - means[side, i]) * y / means[side, MOST_TERMS]
                means[side, i] += weight * x * (1 - is_second_pass)
        for i in range(n_terms * (1 - is_second_pass)):
            means[0, i] /= means[0, MOST_TERMS]
            means[1, i] /= means[1, MOST_TERMS]
    for i in range(n_terms):
        scatter[i, i] *= 1 + _RIDGE
        scatter[i, MOST_TERMS] = means[1, i] - means[0, i]
    for i in range(n_terms):  # Gauss-Jordan; the ridge makes pivoting needless
        for j in range(n_terms):
            factor = scatter[j, i] / scatter[i, i] * (i != j)
            for k in range(MOST_TERMS + 1):
                scatter[j, k] -= factor * scatter[i, k]
    for i in range(n_terms):
        scatter[i, MOST_TERMS] /= scatter[i, i]
    return bool(min(means[0, MOST_TERMS], means[1, MOST_TERMS]) > 0)
