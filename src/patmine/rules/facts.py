"""How a rule compares with the simpler rules that have its consequent, counted in the data."""

from functools import singledispatch

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.measures.statistics import log10_fishers
from patmine.rules.sets import distinct, fingerprints, without_each


@singledispatch  # a cluster counts its own way
def counts_of(baskets: Baskets, *sides: Ragged) -> Array:
    """Count the baskets that hold all the sides of each rule."""
    return cover_counts(baskets, Ragged.side_by_side(sides), Run(progress=False))


def best_simpler_confidence(baskets: Baskets, antecedents: Ragged, consequents: Ragged) -> Array:
    """Return the best confidence of any proper part of each antecedent, the empty one too."""
    levels, run = [], Run(advice="Lower `max_size=`.")
    while len(antecedents.values):
        run.hold(len(antecedents.values) * (96 + 8 * int(antecedents.lengths.max())))
        owners, shorter = without_each(antecedents)
        consequents = consequents.take(owners)
        firsts, inverse = distinct(fingerprints(len(baskets.vocabulary) + 1, shorter, consequents))
        n_rules, antecedents = len(antecedents), shorter.take(firsts)
        consequents = consequents.take(firsts)
        counts = counts_of(baskets, antecedents, consequents)
        levels.append((n_rules, owners, inverse, counts / counts_of(baskets, antecedents).clip(1)))
    best = np.full(len(antecedents), -np.inf)
    for n_rules, owners, inverse, confidences in reversed(levels):
        below, best = np.maximum(confidences, best)[inverse], np.full(n_rules, -np.inf)
        np.maximum.at(best, owners, below)
    return best


def idle_ps(baskets: Baskets, antecedents: Ragged, consequents: Ragged) -> Array:
    """Test each item of an antecedent in the rows that hold the others. Return the greatest p."""
    owners, a, x, rest_a, rest_x = _with_and_without(baskets, antecedents, consequents)
    worst = np.zeros(len(antecedents))
    np.maximum.at(worst, owners, 10 ** log10_fishers(a, x - a, rest_a, rest_x - rest_a))
    return worst


def are_simplest(baskets: Baskets, antecedents: Ragged, consequents: Ragged, delta: int) -> Array:
    """Say which antecedents are delta-free, and have no part with as few exceptions as `delta`."""
    _, _, x, rest_a, rest_x = _with_and_without(baskets, antecedents, consequents)
    is_needless = (rest_x - x <= delta) | (rest_x - rest_a <= delta)
    are: Array = antecedents.with_values(is_needless).sums() == 0
    return are


def _with_and_without(baskets: Baskets, antecedents: Ragged, consequents: Ragged) -> list[Array]:
    """For each item of an antecedent: its rule, that rule's two counts, and those without it."""
    owners, rests = antecedents.owners, without_each(antecedents)[1]
    return [
        owners,
        counts_of(baskets, antecedents, consequents)[owners],
        counts_of(baskets, antecedents)[owners],
        counts_of(baskets, rests, consequents.take(owners)),
        counts_of(baskets, rests),
    ]
