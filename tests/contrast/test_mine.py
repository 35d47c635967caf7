import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import patmine as pm
from patmine.data.conditions import expression_of, parse_pattern
from tests.support import DATA, letters, needs_data

PLAIN = {"alpha": None, "diverse": False}
BEFORE, AFTER = letters("ab | ce | abcd | de"), letters("acde | a | be | bcde")


def emerged(**query):
    found = pm.mine_contrasts(BEFORE, AFTER, positive="after", **query)
    return {"".join(row["pattern"]): row["count_target"] for row in found}


def customers(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    age, plan = random.integers(18, 80, rows), random.choice(["basic", "plus"], rows)
    risk = np.where((age < 30) & (plan == "basic"), 0.7, 0.1)
    return pl.DataFrame(
        {
            "age": age,
            "plan": plan,
            "town": random.choice(["north", "south"], rows),
            "left": np.where(random.random(rows) < risk, "yes", "no"),
        }
    )


def test_the_facts_of_the_textbook_example():
    assert len(emerged(kind="jumping")) == 9
    assert emerged(kind="strong-jumping") == {"be": 2, "cde": 2, "ae": 1}
    assert emerged(kind="strong-jumping", min_count=2) == {"be": 2, "cde": 2}
    assert len(emerged(kind="emerging", min_growth=1.5)) == 13
    assert set(emerged(kind="minimal-emerging", min_growth=1.5)) == {"e", "cd"}


def test_the_measures_of_the_textbook_table():
    rows = letters("30*x | 20*y | 10*x | 40*y")
    found = pm.mine_contrasts(rows, target=[1] * 50 + [0] * 50, positive=1, only="x")
    expected = {
        "growth_rate": 3,
        "support_difference": 0.4,
        "wracc": 0.1,
        "generalization_quotient": 2.7273,
        "odds_ratio": 6,
        "smoothed_odds_ratio": 30.5 * 40.5 / (10.5 * 20.5),
        "gain": 0.95098,
        "sup_max_k": 0.4,
        "mutual_information": 0.12451,
        "chi_squared": 16.6667,
        "p_value": 4.1543e-5,
        "tpr": 0.6,
        "fpr": 0.2,
        "strength": 0.45,
        "lift": 1.5,
        "confidence_low": 0.59806,
        "confidence_high": 0.85813,
    }
    assert {name: found.column(name)[0] for name in expected} == pytest.approx(expected, 1e-4)


def test_small_numbers_are_cut_and_printed_exactly():
    table = {"x": [0.001, 0.002, 0.003, 0.004], "y": [0, 0, 1, 1]}
    found = pm.mine_contrasts(table, target="y", positive=1, **PLAIN)
    assert (found[0]["wracc"], found.rows(0)) == (0.25, [2, 3])
    assert pl.DataFrame(table).filter(found.expression(0))["y"].to_list() == [1, 1]


def test_with_no_significance_level_a_tiny_table_still_answers():
    table = {"x": [0.001, 0.002, 0.003, 0.004], "y": [0, 0, 1, 1]}
    assert pm.mine_contrasts(table, target="y", positive=1, alpha=None)[0]["wracc"] == 0.25


def test_a_perfect_pattern_shows_both_p_values_and_the_tests():
    found = pm.mine_contrasts(letters("4*ab | 4*b"), target=[1] * 4 + [0] * 4, positive=1, **PLAIN)
    best = found[0]
    assert (best["growth_rate"], found.n_tests) == (math.inf, 3)
    assert (best["p_value"], best["p_adjusted"]) == pytest.approx((1 / 70, 6 / 70))
    assert "allow for 3 tests" in found.header()


def test_what_is_left_out_is_named():
    frame = customers(200).with_columns(
        gone=pl.col("left") == "yes",
        name=pl.format("c{}", pl.int_range(200)),
        left=pl.when(pl.int_range(200) > 2).then("left"),
    )
    found = pm.mine_contrasts(frame, target="LEFT")
    assert found.n_rows == 197
    for words in "3 rows with no target", "'gone': only the target's classes", "'name'":
        assert words in found.header()
    assert min(found.rows(0)) > 2
    assert frame[found.rows(0)].filter(~found.expression(0)).is_empty()


def test_repeated_ids_are_remarked_on():
    table = pm.read_table(customers(90).with_columns(who=pl.int_range(90) // 3), id="who")
    assert "may not be independent" in pm.mine_contrasts(table, target="left").header()


def test_classes_in_another_letter_case_are_not_split_silently():
    frame = customers(400).with_columns(
        left=pl.when(pl.int_range(400) < 9)
        .then(pl.col("left").str.to_uppercase())
        .otherwise("left")
    )
    with pytest.raises(pm.InputError, match=r"'NO' and 'no'.*ignore_case"):
        pm.mine_contrasts(frame, target="left")
    merged = pm.mine_contrasts(pm.read_table(frame, ignore_case=True), target="left")
    assert merged.to_polars().equals(pm.mine_contrasts(customers(400), target="left").to_polars())


PLANTS = {
    "mixed": ["c0 = a, c1 = b", "x0 >= 80, c2 = c", "x1 < 20, x2 >= 60"],
    "categories": ["c0 = a, c1 = b", "c2 = a, c3 = b", "c4 = a, c5 = b"],
    "one to three conditions": ["x0 < 20", "c0 = a, x1 >= 60", "c1 = b, x2 < 40, x3 >= 60"],
    "intervals": ["x0 >= 20, x0 < 40, c0 = a", "x1 < 20, x2 < 40", "c1 = d, c2 = a"],
}


@pytest.mark.parametrize("seed", [5, 6, 7])
@pytest.mark.parametrize("shape", PLANTS)
def test_three_planted_subgroups_are_among_the_first_five(shape, seed):
    random = np.random.default_rng(seed)
    columns = {f"c{i}": random.choice(list("abcd"), 20_000) for i in range(8)}
    frame = pl.DataFrame(columns | {f"x{i}": random.uniform(0, 100, 20_000) for i in range(8)})

    def rows_of(expression):
        return frame.select(expression).to_series().to_numpy()

    plants = [rows_of(expression_of(parse_pattern(text))) for text in PLANTS[shape]]
    target = random.random(20_000) < np.where(np.any(plants, axis=0), 0.55, 0.15)
    found = pm.mine_contrasts(frame, target=target, positive=True, top=5)
    covers = [rows_of(found.expression(i)) for i in range(len(found))]
    # By chance, a looser cut may give the higher `wracc`.
    for plant in plants:
        assert any(cover[plant].all() and plant[cover].mean() > 0.45 for cover in covers)
    if (shape, seed) == ("mixed", 5):
        assert {cover.tobytes() for cover in covers} == {plant.tobytes() for plant in plants}


def test_a_narrower_subgroup_stays_if_it_has_a_lead_within_the_wider():
    a, b, c = np.random.default_rng(0).random((3, 5000)) < [[0.5], [0.3], [0.3]]
    target = np.random.default_rng(1).random(5000) < 0.1 + 0.4 * a + 0.3 * (a & b)
    found = pm.mine_contrasts({"a": a, "b": b, "c": c}, target=target, positive=True)
    assert [row["pattern"] for row in found] == [["a = true"], ["a = true", "b = true"]]


@pytest.mark.parametrize("is_numeric", [False, True])
def test_noise_gives_nothing_and_says_why(is_numeric):
    table, random = pm.read_table(customers(400).drop("left")), np.random.default_rng(0)
    targets = (
        random.exponential(size=(40, 400)).round(1)
        if is_numeric
        else random.random((40, 400)) < 0.3
    )
    answers = [pm.mine_contrasts(table, target=target) for target in targets]
    assert sum(map(bool, answers)) <= 4
    assert "needs significance at 0.05" in min(answers, key=len).header()


def test_a_wide_table_lowers_its_size_limit():
    cells = np.random.default_rng(0).random((30, 300))
    found = pm.mine_contrasts(cells, target=cells[:, 0] > 0.5, positive=True)
    assert (found.query["max_size"], found.complete) == (2, True)
    assert "lowered to 2" in found.header()


def test_held_back_rows_and_sites():
    found = pm.mine_contrasts(customers(), target="left", positive="yes", top=1, exclude="town")
    later = customers(seed=1).with_columns(
        left=pl.when(pl.col("town") == "south")
        .then(pl.lit("NO"))
        .otherwise(pl.col("left").str.to_uppercase())
    )
    north, south = by_town = found.evaluate(later, by="town")
    rows = later.filter(found.expression(0), town="north")
    assert (north["site"], north["count"], north["count_target"]) == (
        "north",
        len(rows),
        (rows["left"] == "YES").sum(),
    )
    assert (south["count_target"], south["p_value"], north["mined_count"]) == (
        0,
        1,
        found[0]["count"],
    )
    assert [line.split()[-1] for line in repr(by_town).splitlines()[-2:]] == ["yes", "unsure"]
    assert "As mined, it was" in by_town.findings()[0]
    again = found.evaluate(customers().drop("town"))[0]
    assert (again["wracc"], again["p_adjusted"]) == (again["mined_wracc"], again["p_value"])


def test_a_finding_is_a_sentence():
    table = {"plan": ["basic"] * 20 + ["plus"] * 20, "left": ["yes"] * 18 + ["no"] * 22}
    assert pm.mine_contrasts(table, target="left", positive="YES").findings() == [
        "Of the 20 rows with {plan = basic}, 90.0% (95% interval 69.9% to 97.2%) have left = yes, "
        "against 0.0% of the rest; adjusted p = 1e-08."
    ]


def test_two_tables_or_two_sets_of_baskets():
    early, late = (customers(seed=seed).drop("left") for seed in (0, 1))
    late = late.with_columns(
        town=pl.when(pl.col("plan") == "plus").then(pl.lit("east")).otherwise("town")
    )
    found = pm.mine_contrasts(early.to_pandas(), late, positive="after")
    assert (found[0]["pattern"], found[0]["count_other"]) == (["town = east"], 0)
    assert found.evaluate(early, late)[0]["count"] == found[0]["count"]
    mixed = pm.mine_contrasts([[1, 2]], [["2", "x"]], kind="jumping")
    assert [row["pattern"] for row in mixed] == [["1"], ["1", "2"], ["x"], ["2", "x"]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: pm.mine_contrasts(customers(), target="left").with_measures("sup_max_k(1)"),
        lambda: pm.mine_contrasts(customers(), target="age", **PLAIN),
        lambda: pm.mine_contrasts(customers(), target="left").evaluate(customers(9), by="town"),
        lambda: pm.mine_contrasts(customers(20), target="town"),
        lambda: pm.mine_contrasts(BEFORE, AFTER, kind="delta-discriminative", max_other_count=1),
        lambda: pm.mine_contrasts(BEFORE + AFTER, target=[True] * 4 + [False] * 4, kind="jumping"),
        lambda: pm.mine_contrasts(BEFORE, AFTER, kind="emerging", min_growth=math.inf),
    ],
)
def test_saving_and_loading(make, tmp_path):
    found = make()
    for suffix in "csv", "jsonl", "parquet":
        found.save(tmp_path / f"found.{suffix}")
    loaded = pm.load(tmp_path / "found.parquet")
    assert (type(loaded), repr(loaded), loaded.findings()) == (
        type(found),
        repr(found),
        found.findings(),
    )
    assert loaded.to_polars().equals(found.to_polars())
    assert loaded._repr_html_() == found._repr_html_()


def test_a_loaded_result_is_evaluated_and_matched(tmp_path):
    found = pm.mine_contrasts(customers(), target="left")
    found.save(tmp_path / "found.parquet")
    loaded, later = pm.load(tmp_path / "found.parquet"), customers(seed=2)
    assert loaded.evaluate(later).to_polars().equals(found.evaluate(later).to_polars())
    assert (
        loaded.transform(later).sum(axis=0).tolist()
        == found.evaluate(later).column("count").tolist()
    )
    assert (
        len(loaded.filter(pl.col("class") == "yes", "growth_rate > 1"))
        == (found.to_polars()["class"] == "yes").sum()
    )


def test_a_class_stays_text_in_a_spreadsheet(tmp_path):
    pm.mine_contrasts(letters("a | b"), target=["=1+1", "<b>"], **PLAIN).save(tmp_path / "c.csv")
    assert pl.read_csv(tmp_path / "c.csv")["class"].to_list() == ["<b>", '"=1+1"']


def test_a_pandas_target_with_gaps():
    target = pd.Series(["x", None, "y", pd.NA, "y"])
    found = pm.mine_contrasts(pd.DataFrame({"c": list("pqrst")}), target=target, top=1, **PLAIN)
    assert [(row["pattern"], row["class"]) for row in found] == [(["c = p"], "x"), (["c = r"], "y")]


@pytest.mark.parametrize("kind", ["subgroup", "maximal-emerging", "relevant", "chi"])
def test_a_table_with_no_conditions_gives_an_empty_answer(kind):
    found = pm.mine_contrasts({"c": list("pq"), "y": [0, 1]}, target="y", kind=kind)
    assert (len(found), "Left out 'c'" in found.header()) == (0, True)
    assert "needs items or conditions" in found.header()


def test_limits_on_time_and_memory():
    cells = np.random.default_rng(0).random((2000, 40))
    query = {"target": cells[:, 0] > 0.5, "kind": "emerging", "min_growth": 1.1}
    assert not pm.mine_contrasts(cells, time_limit=0.05, **query).complete
    with pytest.raises(pm.TooManyPatterns, match="min_support"):
        pm.mine_contrasts(cells, max_memory="30MB", **query)


@pytest.mark.parametrize(
    "query",
    [
        {"kind": "minimal-emerging"},
        {"kind": "relevant"},
        {"kind": "contrast-set", "min_difference": 0.01},
        {"correction": "tarone", "max_size": 9, "max_memory": "100kB"},
        *(
            {"kind": "strong-jumping", "algorithm": a}
            for a in ("cp-tree", "mbd-llborder", "mine-ep")
        ),
    ],
    ids=str,
)
def test_max_memory_ends_a_long_search(query):
    cells = np.random.default_rng(0).random((40 if "algorithm" in query else 400, 100)) < 0.5
    with pytest.raises(pm.TooManyPatterns, match="max_memory"):
        pm.mine_contrasts(
            map(np.flatnonzero, cells),
            target=np.arange(len(cells)) % 2,
            **{"max_memory": "1MB" if "algorithm" in query else "4MB"} | query,
        )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"target": None}, "Name the column of classes"),
        ({"target": "lef"}, "Did you mean 'left'"),
        ({"positive": "yess"}, "Did you mean 'yes'"),
        ({"target": [1, 2]}, "2 values, for 50 rows"),
        ({"target": ["x"] * 50}, "Every row has the class 'x'"),
        ({"numeric": True}, "holds finite numbers, not 'no'"),
        ({"target": "age", "kind": "jumping"}, "needs classes"),
        ({"kind": "emergin"}, "Did you mean 'emerging'"),
        ({"kind": "emerging", "min_growth": 1}, "above 1"),
        ({"kind": "noise-tolerant"}, "needs `max_other_support=`"),
        ({"factor": 2}, "belongs to the kinds 'balanced' and 'converging'"),
        ({"beam_width": 2}, "belongs to `algorithm="),
        ({"algorithm": "cp-tree", "kind": "subgroup"}, "does not find 'subgroup'"),
        ({"algorithm": "p-tree"}, "gives the same answer"),
        ({"by": "wrac"}, "Did you mean 'wracc'"),
        ({"must_contain": "plan"}, "takes a condition"),
        ({"exclude": "plan = basik"}, "Did you mean 'plan = basic'"),
        ({"alpha": 5}, "fraction"),
        ({"correction": "westfall-young", "permutations": 5}, "So few"),
    ],
)
def test_bad_queries(query, message):
    with pytest.raises(pm.PatmineError, match=message):
        pm.mine_contrasts(customers(50), **{"target": "left"} | query)


@needs_data
@pytest.mark.parametrize(
    ("name", "scores"), [("adult", (0.094777, 0.034144)), ("credit-g", (0.0553, 0.0308))]
)
def test_the_scores_that_other_programs_found(name, scores):
    query = {"target": "y", "positive": "pos", "top": 100, "max_size": 4, **PLAIN}
    found = pm.mine_contrasts(DATA / "tables" / f"{name}_nominal.csv", **query)
    assert found.column("wracc")[[0, 99]] == pytest.approx(scores, abs=1e-6)


def wide(rows=120, columns=50):
    random = np.random.default_rng(0)
    return pm.read_table(random.random((rows, columns))), random.integers(2, size=rows)


def test_records_are_a_table():
    frame = customers(300)
    records, classes = frame.drop("left").to_dicts(), frame["left"]
    expected = pm.mine_contrasts(frame, target="left").to_polars()
    assert pm.mine_contrasts(records, target=classes).to_polars().equals(expected)
    with pytest.raises(pm.OptionError, match="Give a class for each"):
        pm.mine_contrasts([["a"], ["b"]], target="left")


def test_evaluate_reads_the_target_and_the_site_as_they_were_mined():
    data = {
        "plan": ["basic", "plus"] * 20,
        "town": ["north", "north", "North", "south"] * 10,
        "left": ["yes", "no"] * 15 + ["YES", "No", "unknown", "unknown", "no"] * 2,
    }
    table = pm.read_table(data, missing_values="unknown", ignore_case=True)
    found = pm.mine_contrasts(table, target="left", positive="yes", only="plan", top=1)
    again = found.evaluate(data)
    assert (again.n_rows, again[0]["count_target"]) == (36, found[0]["count_target"])
    assert [row["site"] for row in found.evaluate(data, by="town")] == ["north", "south"]


def test_a_second_data_set_takes_the_habits_of_the_first():
    before, after = ({"x": ["a", "b", "unknown"] * n} for n in (10, 20))
    table = pm.read_table(before, missing_values="unknown")
    assert not len(pm.mine_contrasts(table, after, kind="jumping"))
    border = pm.mine_borders(table, after).insert(target={"x": ["c"]})
    assert border.insert(target={"x": ["unknown"]}).left["pattern"].to_list() == [["x = c"]]
    assert border.sides.vocabulary.habits.missing_values == ("unknown",)


@pytest.mark.parametrize(
    ("classes", "message"), [([0, 1], "mined with the classes"), ([None, None], "No row has")]
)
def test_evaluate_needs_some_of_the_mined_classes(classes, message):
    frame = customers(300)
    with pytest.raises(pm.InputError, match=message):
        pm.mine_contrasts(frame, target="left").evaluate(frame.head(2), target=classes)


def test_a_few_equal_numbers_neither_hide_nor_confirm_a_subgroup():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.choice(list("pqrstu"), 400) for name in "abc"})
    frame = frame.with_columns(y=random.integers(3, size=400) + 2 * (frame["a"] == "p").to_numpy())
    query = {"target": "y", "numeric": True, "positive": "Higher", "top": 1}
    found = pm.mine_contrasts(frame, **query, correction="westfall-young", permutations=19)
    assert [(row["pattern"], row["p_adjusted"]) for row in found] == [(["a = p"], 0.05)]
    (finding,) = found.evaluate({"a": list("ppq"), "y": [3, 3, 1]}).findings()
    assert finding.endswith("These rows do not settle it.")


def test_findings_by_site_and_between_two_data_sets():
    before, after = [["a"]] * 10 + [["b"]] * 30, [["a"]] * 60 + [["b"]] * 20
    changes = pm.mine_contrasts(before, after)
    assert [finding.split(";")[0] for finding in changes.findings()] == [
        "The share of baskets with {b} went from 75.0% before to 25.0% after",
        "The share of baskets with {a} went from 25.0% before to 75.0% after",
    ]
    assert "More common after (80 baskets)" in repr(changes)
    frame = customers()
    found = pm.mine_contrasts(frame, target="left", positive="yes", only="plan")
    assert found.evaluate(frame, by="town").findings()[0].endswith("It holds.")
    basic, plus = found.evaluate(frame, by="plan").findings()
    assert "and there are no others" in basic
    assert plus == "There are no rows with {plan = basic} at site plus."


def test_the_header_names_what_was_not_found_or_used():
    baskets = pm.read_baskets(
        [["a"]] * 30 + [["b"]] * 31, target=["x"] * 30 + ["y"] * 30 + ["z"], weight=[2] * 61
    )
    header = pm.mine_contrasts(baskets).header()
    assert "None was found for 'z'." in header
    assert "weights are not used" in header
    with pytest.raises(pm.OptionError, match="diverse=False"):
        pm.mine_contrasts(baskets, with_ties=True)


@pytest.mark.parametrize("width", [30, 100, 110])
def test_a_narrow_table_breaks_lines_only_between_conditions(width):
    frame = customers().rename({"age": "age of the customer", "plan": "plan at the start"})
    found = pm.mine_contrasts(frame, target="left")
    shown = found.show(width=width)
    assert "\u2026" not in shown
    for text in found.to_text()["pattern"]:
        assert all(condition in shown for condition in text.split(", "))


@pytest.mark.parametrize(
    "query",
    [
        {"kind": "chi"},
        {"kind": "relevant"},
        {"kind": "delta-discriminative", "max_other_count": 1},
        {"kind": "maximal-emerging"},
        {"kind": "contrast-set", "min_difference": 0.005},
        {"algorithm": "beam", "beam_width": 10**6, "max_size": 8},
    ],
)
def test_a_time_limit_ends_every_stage(query):
    table, classes = wide(400)
    assert not pm.mine_contrasts(table, target=classes, time_limit=0.2, **query).complete


@pytest.mark.parametrize("correction", ["tarone", "westfall-young"])
def test_a_correction_that_is_cut_short_gives_way_to_bonferronis(correction):
    table, classes = wide()
    query = {"target": classes, "max_size": 6, "time_limit": 0.05}
    found = pm.mine_contrasts(table, correction=correction, **query)
    assert "Bonferroni's" in found.header()
    assert found.n_tests == pm.mine_contrasts(table, **query).n_tests


def test_closures_and_relevance_in_sparse_baskets(monkeypatch):
    random = np.random.default_rng(0)
    baskets = [random.choice(300, 3, replace=False).tolist() for _ in range(2100)]
    classes = random.integers(2, size=len(baskets))
    queries = [{"kind": "relevant"}, {"kind": "delta-discriminative", "max_other_count": 1}]
    by_lists = [pm.mine_contrasts(baskets, target=classes, **q).to_polars() for q in queries]
    monkeypatch.setattr("patmine.contrast.engine.rows._FEW_ROWS", math.inf)
    for query, found in zip(queries, by_lists, strict=True):
        assert len(found) > 100
        assert found.equals(pm.mine_contrasts(baskets, target=classes, **query).to_polars())


def test_two_sets_of_baskets_match_as_the_first_was_read():
    before = pm.read_baskets([["Tea"], ["jam"]], ignore_case=True)
    found = pm.mine_contrasts(before, [["tea", "TEA"], ["Oil"], ["oil"]], positive="after", **PLAIN)
    assert [(row["pattern"], row["count_target"]) for row in found] == [(["Oil"], 2), (["Tea"], 1)]


def test_spmf_text_has_no_place_for_a_class(tmp_path):
    with pytest.raises(pm.OutputError, match="no place for 'class'"):
        pm.mine_contrasts(BEFORE, AFTER, **PLAIN).save(tmp_path / "found.spmf")


def test_codes_that_lost_their_zeros_are_refused_and_not_taken_for_new_values():
    table = {"zone": ["01", "10"] * 20, "y": ["a", "b"] * 19 + ["b", "a"]}
    found = pm.mine_contrasts(table, target="y")
    with pytest.raises(pm.InputError, match="the code '01'"):
        found.evaluate(table | {"zone": [1, 10] * 20})
