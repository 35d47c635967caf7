import numpy as np
import polars as pl
from hypothesis import strategies as st


def as_sets(baskets):
    return [frozenset(row) for row in baskets]


def sets_of(found):
    return [frozenset(row["pattern"]) for row in found]


def words(found):
    return ["".join(row["pattern"]) for row in found]


def tiny(rows=8, items="abcdef", least=0):
    return st.lists(st.sets(st.sampled_from(items)).map(sorted), min_size=least, max_size=rows)


PLANTED = [frozenset(range(first, first + size)) for first, size in [(0, 5), (4, 4), (10, 6)]]


def planted(rows=2000, items=40, noise=0.02, share=0.2, seed=0, patterns=PLANTED):
    """Each pattern is in a share of the rows, and then each cell flips with some chance."""
    random = np.random.default_rng(seed)
    cells = np.zeros((rows, items), bool)
    for pattern in patterns:
        cells[np.ix_(random.random(rows) < share, sorted(pattern))] = True
    return [np.flatnonzero(row).tolist() for row in cells ^ (random.random(cells.shape) < noise)]


def caused(seed, rows=5000, width=4, noise=0.05):
    """Independent causes, and effects that are each a noisy AND or OR of two of them."""
    random = np.random.default_rng(seed)
    x = random.random((width, rows)) < random.uniform(0.3, 0.7, (width, 1))
    gates = random.choice([np.logical_and, np.logical_or], width)
    y = np.array([gate(*x[random.choice(width, 2, replace=False)]) for gate in gates])
    return x, y ^ (random.random(y.shape) < noise)


def with_gaps(frame, share=0.05, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(c.set(pl.Series(random.random(len(c)) < share), None) for c in frame)
