import numpy as np
import polars as pl
import pytest

import patmine as pm
from tests.oracles import summaries as oracle
from tests.summaries.support import as_sets, caused


@pytest.mark.parametrize("seed", range(8))
def test_the_bits_are_those_of_greedy_trees(seed):
    cells = np.concatenate(caused(seed, 150, 3)).T
    baskets = [np.flatnonzero(row).tolist() for row in cells]
    x, y = [0, 1, 2], [3, 4, 5]
    trees = [(x, x), (y, y), (x, x + y), (y, x + y)]
    expected = [oracle.packed(as_sets(baskets), *tree, 6) for tree in trees]
    assert pm.causal_direction(pm.read_baskets(baskets), x=x, y=y) == pytest.approx(expected)


def test_planted_directions_are_recovered():
    right = 0
    for seed in range(20):
        frame = pl.DataFrame(np.concatenate(caused(seed)), list("abcdwxyz"), orient="col")
        found = pm.causal_direction(frame, x=[*"abcd"], y=[*"wxyz"])
        back = pm.causal_direction(frame, x=[*"wxyz"], y=[*"abcd"])
        right += (found.direction, back.direction) == ("x -> y", "y -> x")
    assert right >= 17


def test_independent_columns_are_undecided():
    frame = {"a": ["u", "v"] * 50, "b": ["u", "u", "v", "v"] * 25, "c": [1] * 100}
    assert repr(pm.causal_direction(frame, x="a", y="B")).startswith("undecided")
    for y, message in ("a", "both"), ("c", "constant"), ("d", "no column"), ([], "one or more"):
        with pytest.raises(pm.PatmineError, match=message):
            pm.causal_direction(frame, x="a", y=y)
