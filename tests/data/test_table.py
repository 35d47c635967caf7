import math
from collections import Counter
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine as pm
from tests.support import DATA, needs_data


def counts(data, target=None, classes=None, **options):
    table = pm.read_table(data, **options)
    vocabulary = table.language(target, classes).vocabulary
    return dict(zip(vocabulary.names, table.as_baskets(vocabulary).item_counts, strict=True))


def cuts(cells, classes=None, **options):
    (terms,) = pm.read_table({"x": cells}, **options).language(None, classes).terms
    return list(terms.cuts)


def test_new_values_fall_in_the_outer_bins():
    table = pm.read_table({"x": [1, 2, 3, 4, 5]}, cuts={"x": [3]})
    assert counts(table) == {"x < 3": 2, "x >= 3": 3}
    found = pm.mine_itemsets(table, min_count=1)
    assert [found.rows(i, {"x": [0, 99]}) for i in range(2)] == [[1], [0]]


def test_small_numbers_keep_their_digits():
    assert counts({"x": [0.001, 0.002, 0.003, 0.004]})["x >= 0.003"] == 2


def test_a_missing_value_meets_only_its_own_condition():
    assert counts({"x": [0, 0, 0, 0, 5, None]}, bins=4) == {
        "x < 5": 4,
        "x >= 5": 1,
        "x is missing": 1,
    }
    found = counts({"c": ["a", "b", "c", None], "d": ["a", "b", "a", "b"]}, negations=True)
    assert found["c != a"] == 2
    assert [text for text in found if text[0] == "d"] == ["d = a", "d = b"]


def test_a_column_of_mostly_zeros_is_cut_just_above_them():
    assert cuts([0] * 920 + list(range(114, 8114, 100))) == [100]


def test_cuts_are_round():
    assert cuts(np.arange(1013) * 0.987 + 0.01) == [200, 400, 600, 800]
    assert cuts([1, 2, 30, 50, 70, 99.5], cuts="width", bins=4) == [25, 50, 75]
    days = [date(2020, 1, 3) + timedelta(i) for i in range(1460)]
    assert cuts(days, bins=4) == [date(2021, 1, 1), date(2022, 1, 1), date(2023, 1, 1)]
    assert cuts(days[:4], cuts="width", bins=2) == [date(2020, 1, 5)]


@given(
    st.lists(st.floats() | st.sampled_from([0.0, 1.5]), min_size=1)
    | st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9), min_size=1)
    | st.lists(st.datetimes(), min_size=1),
    st.integers(2, 7),
    st.sampled_from(["quantile", "width"]),
)
def test_every_bin_has_a_row_and_every_row_has_a_bin(cells, bins, method):
    table = pm.read_table(pl.DataFrame({"x": cells}), cuts=method, bins=bins)
    found = table.language().terms[0].cuts
    baskets = table.to_baskets()
    assert len(found) < bins
    assert baskets.item_counts.all()
    assert not found or set(baskets.rows.lengths) == {1}


def mdl_splits(rows):
    """Fayyad and Irani's method, as the sizes of the parts."""

    def entropy(part):
        shares = [n / len(part) for n in Counter(c for _, c in part).values()]
        return -sum(share * math.log2(share) for share in shares)

    def rest(i):
        return (i * entropy(rows[:i]) + (len(rows) - i) * entropy(rows[i:])) / len(rows)

    places = [i for i in range(1, len(rows)) if rows[i - 1][0] < rows[i][0]]
    if not places:
        return [len(rows)]
    best = min(places, key=rest)
    parts = rows, rows[:best], rows[best:]
    k, e = [len({c for _, c in part}) for part in parts], [*map(entropy, parts)]
    delta = math.log2(3 ** k[0] - 2) - (k[0] * e[0] - k[1] * e[1] - k[2] * e[2])
    if e[0] - rest(best) <= (math.log2(len(rows) - 1) + delta) / len(rows):
        return [len(rows)]
    return mdl_splits(rows[:best]) + mdl_splits(rows[best:])


@pytest.mark.parametrize("seed", range(10))
def test_entropy_cuts_are_those_of_the_definition(seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 60, 300) / 4
    classes = np.where(random.random(300) < 0.05 * seed, random.integers(0, 3, 300), x // 4 % 3)
    found = cuts(x, classes.astype(int), cuts="entropy")
    sizes = np.bincount(np.searchsorted(found, x, "right")).tolist()
    assert sizes == mdl_splits(sorted(zip(x, classes, strict=True)))


def test_cuts_that_saw_the_target_count_as_every_possible_cut():
    table = pm.read_table({"x": range(40), "noise": [5, 6, 7, 8] * 10}, cuts="entropy")
    language = table.language(None, np.arange(40) // 20)
    assert language.vocabulary.names.to_list() == ["x < 20", "x >= 20"]
    assert language.n_patterns(2) == [78 + 6, 78 * 6 + math.comb(39, 2) + 3]
    with pytest.raises(pm.OptionError, match="needs a target"):
        table.language()


def test_the_number_of_patterns_is_that_of_a_listing():
    data = {"x": [1, 2, 3, 4, None], "c": [*"abcd", None], "b": [True, False] * 2 + [True]}
    language = pm.read_table(data, negations=True).language()

    def is_allowed(own):
        operators = [c.operator for c in own]
        is_interval = operators == ["<", ">="] and own[1].value < own[0].value
        return len(own) < 2 or is_interval or set(operators) == {"!="}

    assert language.n_patterns(5) == [
        sum(
            all(is_allowed([c for c in pattern if c.column == name]) for name in data)
            for pattern in combinations(language.conditions, size)
        )
        for size in range(1, 6)
    ]


def test_columns_that_say_nothing_are_left_out_with_a_note():
    classes = np.arange(20) % 2
    data = {"y": classes, "copy": np.array(["no", "yes"])[classes], "score": classes * 2.5}
    data |= {"name": [f"n{i}" for i in range(20)], "user_id": range(20), "one": [1] * 20}
    language = pm.read_table(data | {"tick": np.arange(20) // 10}).language("Y", classes)
    assert language.vocabulary.names.to_list() == ["tick = 0", "tick = 1"]
    assert language.notes == (
        "Left out 'copy' and 'score': only the target's classes under other names.",
        "Left out 'name' and 'user_id': different in nearly every row, as an id is.",
        "Left out 'one': the same in every row.",
    )


def test_a_column_of_very_many_values_keeps_the_commonest():
    language = pm.read_table({"c": [f"v{i % 1200}" for i in range(2200)]}).language()
    assert {c.value for c in language.conditions} == {f"v{i}" for i in range(1000)}
    assert language.notes == ("Used only the 1,000 commonest values of 'c'.",)


def test_bitsets_follow_the_order_of_the_rows_and_are_clear_in_the_padding():
    table = pm.read_table({"x": ["a", "b", None]})
    rows = np.full(1024, -1)
    rows[[0, 63, 65, 600]] = [1, 0, 2, 0]
    bitsets = table.bitsets(table.language().vocabulary, rows)
    assert (bitsets.shape, bitsets.dtype, bitsets.ctypes.data % 64) == ((3, 16), np.int64, 0)
    numbers = [int.from_bytes(row.tobytes(), "little") for row in bitsets]
    assert numbers == [2**63 + 2**600, 1, 2**65]


@pytest.fixture
def visits():
    days = [date(2024, 1, 1) + timedelta(i // 2) for i in range(40)]
    return {"who": [f"p{i % 8}" for i in range(40)], "day": days, "x": range(40)}


def test_a_random_split_is_seeded_and_keeps_the_ids(visits):
    table = pm.read_table(visits)
    mined, held = table.split(0.25)
    assert (len(mined), len(held)) == (30, 10)
    assert sorted([*mined.ids, *held.ids]) == list(range(40))
    assert held.ids.to_list() == held.column("X").to_list() == table.split()[1].ids.to_list()
    assert table.split(seed=1)[1].ids.to_list() != held.ids.to_list()


def test_a_split_keeps_groups_and_repeated_ids_together(visits):
    with_ids = pm.read_table(visits, id="who")
    assert with_ids.has_repeated_ids
    assert not pm.read_table(visits, id="x").has_repeated_ids
    for mined, held in pm.read_table(visits).split(group="who"), with_ids.split():
        assert len(held) == 10
        assert not set(mined.column("who")) & set(held.column("who"))


def test_a_split_by_date_holds_back_the_latest(visits):
    table = pm.read_table(visits, ignore="day")
    assert table.split(0.2, date="day")[1].ids.to_list() == list(range(32, 40))
    for at in "2024-01-20", date(2024, 1, 20), pd.Timestamp("2024-01-20"):
        assert table.split(date="day", at=at)[1].ids.to_list() == [38, 39]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "who"}, "not dates"),
        ({"date": "day", "at": "2030-01-01"}, "on one side"),
        ({"date": "day", "at": "1/2/2024"}, "like 2024-12-31"),
        ({"date": "day", "group": "who"}, "Split by"),
        ({"group": "whom"}, "Did you mean 'who'"),
        ({"holdout": 20}, "fraction"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(visits, options, message):
    with pytest.raises(pm.PatmineError, match=message):
        pm.read_table(visits).split(**options)


def test_stacking_matches_columns_by_name_and_reconciles_their_types():
    before = {"x": [1, 2], "code": ["1", "2b"], "gap": [None, None], "old": [1, 2]}
    after = {"GAP": ["a", "b"], "Code": [1, 2], "x": [0.5, None]}
    table = pm.Table.stacked([pm.read_table(before), pm.read_table(after)])
    assert table.frame.rows() == [
        (1, "1", None),
        (2, "2b", None),
        (0.5, "1", "a"),
        (None, "2", "b"),
    ]
    assert table.notes == ("Left out 'old': not in every table.",)
    with pytest.raises(pm.InputError, match="'x' holds numbers in one table and text in another"):
        pm.Table.stacked([pm.read_table(before), pm.read_table({"x": ["low"]})])


def test_a_column_does_not_stand_in_for_another_of_a_like_name():
    before, after = pm.read_table({"sales": [1, 2], "sales %": [3, 4]}), {"sales %": [5]}
    assert pm.Table.stacked([before, pm.read_table(after)]).frame.columns == ["sales %"]
    with pytest.raises(pm.InputError, match="no column 'sales'"):
        pm.mine_itemsets(before, min_count=1).evaluate(after)


def test_narrow_floats_keep_their_digits():
    narrow = pm.read_table({"x": np.float32([0.69, 0.7])})
    assert counts(narrow) == {"x < 0.7": 1, "x >= 0.7": 1}
    both = pm.Table.stacked([narrow, pm.read_table({"x": [0.7]})])
    assert both.column("x").to_list() == [0.69, 0.7, 0.7]


def test_itemsets_and_rules_hold_one_item_of_a_column_at_most():
    random = np.random.default_rng(0)
    table = pm.read_table({"x": random.random(200), "y": random.integers(0, 50, 200)})
    itemsets, rules = pm.mine_itemsets(table, min_count=1), pm.mine_rules(table, min_count=1)
    assert (len(itemsets), len(rules)) == (5 + 5 + 25, 50)
    assert "from 200 rows" in rules.header()
    assert len(table.frame.filter(rules.expression(0))) == rules[0]["count"]
    assert pm.mine_rules(itemsets).to_text().equals(rules.to_text())
    with pytest.raises(pm.OptionError, match="negations"):
        pm.mine_itemsets(pm.read_table({"c": [*"abc"]}, negations=True))
    with pytest.raises(pm.OptionError, match="not conditions"):
        pm.mine_itemsets([["tea"]], min_count=1).sql(0)


def test_new_data_is_read_as_the_mined_data_was(file, tmp_path):
    mined = "x,grade,sex,area\n1,2.50,Male,NA\n5,b,male,EU\n-999,b,Male,EU\n3,?,F,EU\n"
    table = pm.read_table(file(mined), missing_values=-999, ignore_case=True, cuts="x=3")
    pm.mine_itemsets(table, min_count=1, max_size=1).save(tmp_path / "found.parquet")
    new = file("Sex,x,grade,area,day\nMALE,-999,2.50,NA,01/02/2024\n", "new.csv")
    found = pm.load(tmp_path / "found.parquet").evaluate(new).filter("count > 0")
    assert set(found.to_text()["pattern"]) == {
        *["{x is missing}", "{grade = 2.50}", "{sex = Male}", "{area = NA}"]
    }


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"ages": [1], "sex": ["F"]}, "no column 'age'. Did you mean 'ages'"),
        ({"age": ["old"], "sex": ["F"]}, "'age' holds text here"),
        ({"age": [1], "sex": [0]}, "'sex' holds numbers here"),
    ],
)
def test_new_data_of_another_shape_is_refused(new, message):
    table = pm.read_table({"age": [20, 30], "sex": ["F", "M"], "unused": [2, 3]})
    found = pm.mine_itemsets(table, min_count=1, only=["age < 30", "sex = F"])
    assert found.evaluate({"age": [None], "sex": ["F"]}).column("count").sum() == 1
    with pytest.raises(pm.InputError, match=message):
        found.evaluate(new)


def test_the_profile_shows_what_was_inferred(visits):
    data = visits | {"sex": ["F", None, "M", "F"] * 10}
    profile = pm.read_table(data, id="who", bins=2).profile()
    assert profile.columns.rows() == [
        ("who", "text", 0, 8, "p0, p1, p2, ...", "(id)"),
        ("day", "date", 0, 20, "2024-01-01 to 2024-01-20", "2024-01-11"),
        ("x", "number", 0, 40, "0 to 39", "20"),
        ("sex", "category", 10, 2, "F, M", ""),
    ]
    assert "40 rows, 4 columns, 7 conditions" in repr(profile)


@needs_data
@pytest.mark.parametrize("name", ["vote.arff", "ecoli3.dat", "titanic.csv", "breast-w.csv"])
def test_public_tables_give_the_same_conditions_in_every_form(name):
    path = DATA / "tables" / name
    plain = path.with_suffix(".csv")
    assert counts(path) == counts(plain) == counts(pd.read_csv(plain)) == counts(pl.read_csv(plain))


def test_a_table_of_thousands_of_columns_keeps_them_all():
    table = pm.read_table({f"g{i}": [i, i + 1] for i in range(2000)})
    assert table.take([1]).frame.rows() == [tuple(range(1, 2001))]
