import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.summaries.background import cell_information
from tests.oracles import summaries as oracle
from tests.summaries.support import PLANTED, as_sets, planted, sets_of, tiny, words
from tests.support import T7, letters, random_baskets

often = settings(max_examples=40)


def test_the_tiling_of_t7():
    tiles = pm.summarize(letters(T7), method="tiling", top=4)
    assert (words(tiles), [*tiles.column("new_cells")]) == (
        ["BCDE", "EF", "AE", "BCD"],
        [16, 6, 3, 3],
    )
    assert tiles.figures == {"coverage": 28 / 29}


@often
@given(tiny(10))
def test_tiling_is_greedy_and_ends_with_every_one_covered(baskets):
    tiles, data = pm.summarize(baskets, method="tiling", top=None), as_sets(baskets)
    expected = oracle.greedy_tiles(data, dict.fromkeys(oracle.ones(data), 1))
    assert [*zip(sets_of(tiles), tiles.column("new_cells"), strict=True)] == expected
    assert tiles.figures["coverage"] == 1


@settings(max_examples=25)
@given(tiny(6, "abcde", 2))
def test_surprise_is_its_definition(baskets):
    data = as_sets(baskets)
    assume(any(data) and len(set(data)) > 1)
    chances = oracle.chances(data)
    bits = {cell: -math.log2(chances[cell]) for cell in oracle.ones(data)}
    assert cell_information(pm.read_baskets(baskets)) == pytest.approx([*bits.values()], abs=1e-8)
    expected = oracle.greedy_tiles(data, bits, lambda s: oracle.description_length(data, s))
    tiles = pm.summarize(baskets, method="surprise", top=None)
    assert sets_of(tiles) == [s for s, _ in expected]
    assert tiles.column("surprise") == pytest.approx([score for _, score in expected])


@pytest.mark.parametrize("baskets", ["ab | ab", "abc | ab | a"])
def test_what_the_margins_force_is_no_surprise(baskets):
    assert "Nothing was found" in repr(pm.summarize(letters(baskets), method="surprise"))


@pytest.mark.parametrize("method", ["tiling", "surprise"])
def test_planted_tiles_are_recovered(method):
    assert set(sets_of(pm.summarize(planted(), method=method, top=3))) == {*PLANTED}


def test_tiles_keep_to_their_limits():
    tiles = pm.summarize(planted(300), method="tiling", min_size=2, max_size=4, min_count=9)
    assert len(tiles) == len(tiles.filter("2 <= size <= 4 and count >= 9")) > 3
    dense = random_baskets(2000, 80, 0.7)
    assert not pm.summarize(dense, method="surprise", time_limit=0.05).complete


def check_factors(found, baskets, expected):
    left, right = (matrix.toarray() for matrix in found.matrices())
    assert [*zip(sets_of(found), [{*np.flatnonzero(c)} for c in left.T], strict=True)] == expected
    cells = np.array([[item in row for item in found.items] for row in baskets], bool)
    assert found.figures["error"] == ((left @ right).ravel() != cells.ravel()).sum()


@often
@given(tiny(10), st.sampled_from([0.4, 0.7, 1]), st.sampled_from([0, 0.5, 1, 3]))
def test_asso_is_its_definition(baskets, confidence, penalty):
    found = pm.factorize(baskets, top=None, min_confidence=confidence, penalty=penalty)
    check_factors(found, baskets, oracle.asso(as_sets(baskets), confidence, penalty))


@often
@given(tiny(10))
def test_factors_from_below_are_their_definition(baskets):
    found = pm.factorize(baskets, method="from-below", top=None)
    check_factors(found, baskets, oracle.from_below(as_sets(baskets)))
    assert found.figures["error"] == 0


@pytest.mark.parametrize("method", ["asso", "from-below"])
def test_planted_factors_are_recovered(method):
    assert set(sets_of(pm.factorize(planted(), method=method, top=3))) == {*PLANTED}


def test_a_factor_pays_for_an_item_that_new_data_lack():
    found = pm.factorize(letters("5*abc | d"), top=1).evaluate(letters("2*ab | a"))
    assert (found[0]["usage"], found[0]["wrong_cells"], found.figures["error"]) == (2, 2, 3)


@pytest.mark.parametrize("method", ["asso", "from-below"])
def test_factors_count_pairs_in_blocks_and_heed_the_time_between_them(method, monkeypatch):
    whole = pm.factorize(rows := planted(200, 18), method=method, top=3)
    monkeypatch.setattr("patmine.summaries.factors._PAIRS_AT_ONCE", 500)
    assert repr(pm.factorize(rows, method=method, top=3)) == repr(whole)
    clock = iter([1, 1, 1])
    monkeypatch.setattr("patmine.core.run.Run.seconds_left", property(lambda _: next(clock, -1)))
    late = pm.factorize(rows, method=method, time_limit=60)
    assert not late.complete
    assert late.column("size").all()
