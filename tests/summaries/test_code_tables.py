from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.core.run import Run
from patmine.summaries import imputation, slim
from patmine.summaries.cover import Cover
from tests.oracles import summaries as oracle
from tests.summaries.support import PLANTED, as_sets, planted, sets_of, tiny, with_gaps
from tests.support import DATA, T7, letters, needs_data, random_baskets, small_baskets

often = settings(max_examples=60)


def patterns_of(table):
    return {s for s in sets_of(table) if len(s) > 1}


def check(table, data, expected):
    assert patterns_of(table) == expected
    used = oracle.usages(data, expected)
    assert dict(zip(sets_of(table), table.column("usage"), strict=True)) == used
    bits = table.figures["data_bits"], table.figures["table_bits"]
    assert bits == pytest.approx(oracle.lengths(used, oracle.standard(data)))
    assert table.figures["baseline_bits"] == pytest.approx(oracle.total(data, set()))


@pytest.mark.parametrize(
    ("options", "bits"),
    [
        ({"max_size": 1}, (73.8877, 31.4983, 105.3860)),
        ({"method": "krimp", "min_count": 5}, (40.8363, 30.7699, 71.6063)),
        ({"method": "krimp", "min_count": 1}, (32.2388, 32.9227, 65.1616)),
        ({}, (32.2388, 32.9227, 65.1616)),
    ],
)
def test_the_lengths_of_t7(options, bits):
    figures = pm.summarize(letters(T7), **options).figures
    assert [figures[f"{part}_bits"] for part in ("data", "table", "total")] == pytest.approx(
        bits, abs=1e-4
    )
    assert figures["ratio"] == pytest.approx(bits[2] / 105.3860, abs=1e-5)


def test_the_usages_of_t7():
    table = pm.summarize(letters(T7), method="krimp", min_count=1)
    usages = {"".join(row["pattern"]): row["usage"] for row in table}
    assert usages == {"BCD": 5, "EF": 4, "A": 3, "E": 2, "B": 1}


@often
@given(small_baskets(), st.sampled_from(["frequent", "closed"]), st.integers(1, 3))
def test_krimp_is_its_definition(baskets, kind, least):
    data = as_sets(baskets)
    sets = oracle.closed(data) if kind == "closed" else oracle.occurring(data)
    candidates = [s for s in sets if len(oracle.holders(data, s)) >= least]
    table = pm.summarize(baskets, method="krimp", kind=kind, min_count=least)
    check(table, data, oracle.krimp(data, candidates))


@often
@given(small_baskets(), st.sampled_from([{}, {}, {"min_count": 3}, {"max_size": 3}]))
def test_slim_is_its_definition(baskets, limits):
    check(
        pm.summarize(baskets, restarts=0, **limits),
        as_sets(baskets),
        oracle.slim(as_sets(baskets), **limits),
    )


@pytest.mark.parametrize("seed", range(3))
def test_slim_is_its_definition_on_noise(seed):
    baskets = random_baskets(40, 9, 0.6, seed)
    check(pm.summarize(baskets, restarts=0), as_sets(baskets), oracle.slim(as_sets(baskets)))


@pytest.mark.parametrize("cheap", [1, 3000])
def test_the_thrifty_search_still_ends_where_no_union_helps(cheap, monkeypatch):
    monkeypatch.setattr(slim, "CHEAP_NANOSECONDS", cheap)
    data = as_sets(baskets := random_baskets(60, 9, 0.6))
    table = patterns_of(pm.summarize(baskets))
    assert not any(oracle.offered(data, table, s) for s in oracle.unions(data, table))


def test_restarts_shorten_a_table_and_leave_it_valid():
    baskets = planted(300, 16, 0.15, 0.5)
    tables = [pm.summarize(baskets, restarts=times) for times in (0, 2, 8)]
    for table in tables:
        check(table, as_sets(baskets), patterns_of(table))
    plain, some, more = (table.figures["total_bits"] for table in tables)
    assert plain >= some >= more
    assert plain > pm.summarize(baskets).figures["total_bits"] >= more


def test_a_stored_table_keeps_opening():
    table = pm.load(Path(__file__).parent / "stored" / "code-table-v1.parquet")
    assert table.figures["total_bits"] == pytest.approx(65.1616, abs=1e-4)
    assert table.cover([[*"ABCD"]])["parts"].to_list() == [[[*"BCD"], ["A"]]]


def test_the_search_keeps_true_usages_over_many_blocks_and_rare_items():
    rows = [[*row, 100 + t % 400, 500 + t % 400] for t, row in enumerate(planted(1500, 20, 0.1))]
    cover = Cover(baskets := pm.read_baskets(rows))
    list(slim.slim(cover, 1, baskets.longest, Run()))
    slots = [frozenset(items) for items in cover.slots.to_series().to_list()]
    used = {s: usage for s, usage in zip(slots, cover.state.usages, strict=False) if usage}
    table = set(map(frozenset, cover.patterns.to_series().to_list()))
    assert any(min(s) >= 100 for s in table)
    assert used == oracle.usages(as_sets(rows), table)


@often
@given(tiny(20, "abcdefg"), tiny(6, "bcdefgxy"))
def test_covers_decode_to_the_data_and_give_its_lengths(baskets, new):
    table, data = pm.summarize(baskets), as_sets(baskets)
    ordered = oracle.in_cover_order(data, patterns_of(table))
    for rows in baskets, new:
        covers = [as_sets(parts) for parts in table.cover(rows)["parts"].to_list()]
        assert covers == [oracle.cover(frozenset(row), ordered) for row in rows]
        assert [sorted(item for part in parts for item in part) for parts in covers] == rows
        uses = [[s in parts for s in sets_of(table)] for parts in covers]
        assert table.uses(rows).toarray().tolist() == uses
        assert table.evaluate(rows).column("usage").sum() == np.sum(uses)
        items = frozenset().union(*data)
        expected = [oracle.code_length(row, data, set(ordered), items) for row in as_sets(rows)]
        assert table.code_lengths(rows) == pytest.approx(expected)
        assert table.evaluate(new).code_lengths(rows) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"method": "krimp", "min_count": 20}])
def test_planted_patterns_are_recovered(options):
    assert set(sets_of(pm.summarize(planted(), **options)[:4])) >= {*PLANTED}


def test_a_stopped_search_gives_a_valid_table():
    baskets = random_baskets(3000, 60, 0.4)
    for table in pm.summarize(baskets, time_limit=0.05), pm.summarize(baskets, top=7):
        check(table, as_sets(baskets), patterns_of(table))
        assert table.complete == (table.query["top"] == 7)
    assert len(patterns_of(table)) == 7


def test_threads_do_not_change_the_table():
    one, two = (pm.summarize(planted(500), threads=n).to_polars() for n in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize("baskets", [[], [[], []]])
@pytest.mark.parametrize("method", ["slim", "krimp"])
def test_no_items_take_no_bits(baskets, method):
    table = pm.summarize(baskets, method=method)
    assert (len(table), table.figures["total_bits"], table.figures["ratio"]) == (0, 0, 1)
    assert "Nothing was found" in repr(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "slimm"}, "Did you mean 'slim'"),
        ({"kind": "closed"}, "krimp"),
        ({"min_size": 2}, "single items"),
        ({"restarts": 2, "top": 5}, "restarts="),
        ({"top": 0}, "top="),
        ({"min_support": 5}, "min_count="),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pm.OptionError, match=message):
        pm.summarize(letters(T7), **options)


def test_too_many_pairs_are_refused():
    with pytest.raises(pm.TooManyPatterns):
        pm.summarize([range(2000)], max_memory="10MB")


def test_a_part_of_a_table_gives_no_lengths():
    with pytest.raises(pm.OptionError, match="whole table"):
        pm.summarize(letters(T7))[:2].code_lengths()


def grouped(rows=600, seed=0):
    shared, east, west = PLANTED
    own = {"east": [shared, east], "west": [shared, west], "south": [shared, west]}
    return {n: planted(rows, 20, seed=seed + i, patterns=own[n]) for i, n in enumerate(own)}


def scopes_of(found, names):
    members = {"(all)": names} | {
        label: label.split(" + ") for label in found.origin.labels["scope"][1:]
    }
    scopes = {frozenset(own): set() for own in members.values()}
    for row in found:
        scopes[frozenset(members[row["scope"]])].add(frozenset(row["pattern"]))
    return scopes


def test_groups_get_their_own_patterns_and_share_the_rest():
    found = pm.summarize_groups(grouped(), scopes=[["west", "south"]])
    top = {frozenset(row["pattern"]): row["scope"] for row in found[:3]}
    assert top == dict(zip(PLANTED, ["(all)", "east", "south + west"], strict=True))


@often
@given(small_baskets().filter(any), st.data())
def test_the_bits_and_usages_of_groups_are_their_definition(baskets, data):
    cut = data.draw(st.integers(0, len(baskets) - 1))
    groups = {"a": baskets[: cut + 1], "b": baskets[cut:], "c": baskets[::2]}
    found = pm.summarize_groups(groups, scopes=[["a", "b"]])
    sets, scopes = {n: as_sets(rows) for n, rows in groups.items()}, scopes_of(found, [*groups])
    assert found.figures["total_bits"] == pytest.approx(oracle.diffnorm_total(sets, scopes))
    bare = oracle.diffnorm_total(sets, dict.fromkeys(scopes, ()))
    assert found.figures["baseline_bits"] == pytest.approx(bare)
    assert found.figures["ratio"] <= 1
    other = {"a": baskets, "b": baskets[::3], "c": baskets[:cut]}
    expected = oracle.diffnorm_total({n: as_sets(rows) for n, rows in other.items()}, scopes)
    assert found.evaluate(other).figures["total_bits"] == pytest.approx(expected)
    own = {s for scope, patterns in scopes.items() if "a" in scope for s in patterns}
    used = {frozenset(row["pattern"]): row['usage("a")'] for row in found if row['usage("a")']}
    assert used == {s: n for s, n in oracle.usages(sets["a"], own).items() if len(s) > 1}


def test_a_costly_ranking_still_leads_to_the_planted_patterns(monkeypatch):
    monkeypatch.setattr("patmine.summaries.pairs._COSTLY_NANOSECONDS", 0)
    found = pm.summarize(rows := planted(), restarts=0)
    assert set(sets_of(found[:3])) == set(PLANTED)
    patterns = set(sets_of(found.filter("size > 1")))
    assert found.figures["total_bits"] == pytest.approx(oracle.total(as_sets(rows), patterns))
    assert set(sets_of(pm.summarize_groups(grouped())[:4])) >= set(PLANTED)


def test_groups_too_wide_for_the_memory_are_refused():
    rows = [[*range(start, start + 300)] for start in range(4)]
    with pytest.raises(pm.TooManyPatterns, match="rarest items"):
        pm.summarize_groups({"a": rows, "b": rows}, max_memory="5MB")


def test_groups_come_from_a_target_or_from_several_tables():
    frame = pm.datasets.customers().frame.head(600).drop("customer", strict=False)
    by_target = pm.summarize_groups(frame, target="left")
    parts = frame.partition_by("left", as_dict=True, include_key=False)
    by_table = pm.summarize_groups({name: pm.read_table(part) for (name,), part in parts.items()})
    frames = {name: part for (name,), part in parts.items()}
    for found in by_table, pm.summarize_groups(frames), by_table.evaluate(frames):
        assert found.figures == pytest.approx(by_target.figures)
    with pytest.raises(pm.OptionError, match="no group"):
        pm.summarize_groups(grouped(20), scopes=[["east", "wset"]])
    with pytest.raises(pm.OptionError, match="target="):
        pm.summarize_groups(letters(T7))


def test_groups_are_evaluated_on_rows_whose_groups_are_known(tmp_path):
    frame = pm.datasets.customers().frame.head(300)
    jobs = [(frame, {"target": "left"}), (grouped(100), {"scopes": [["west", "south"]]})]
    for data, options in jobs:
        (found := pm.summarize_groups(data, **options)).save(tmp_path / "found.parquet")
        again = pm.load(tmp_path / "found.parquet").evaluate(data)
        assert again.figures == pytest.approx(found.figures)
        assert again.to_polars().select(found.measures).equals(found.to_polars()[found.measures])
    assert not found.evaluate({"east": [["new"]]}).column("usage").any()
    assert found.evaluate(data["east"]).measures == ("count", "support")
    with pytest.raises(pm.InputError, match="'north', but the groups are"):
        found.evaluate({"east": [[1]], "north": [[1]]})


def test_each_row_is_completed_with_its_shortest_code():
    cells = np.random.default_rng(0).integers(0, 3, (60, 2))
    columns = {"a": cells[:, 0], "b": cells[:, 1], "c": cells[:, 0], "d": cells.max(axis=1)}
    frame = pl.DataFrame({name: np.array([*"uvw"])[own] for name, own in columns.items()})
    gaps = imputation._Gaps(pm.read_table(with_gaps(frame, 0.25)))
    baskets = gaps.baskets(gaps.modes)
    table, names = pm.summarize(baskets), baskets.vocabulary.names.to_list()
    data, patterns = as_sets(baskets.to_polars()["items"].to_list()), patterns_of(table)

    def saving(row):
        return -oracle.code_length(frozenset(row), data, patterns, frozenset(names))

    rows = zip(gaps.modes, gaps.is_missing, gaps.completed(gaps.modes, table, Run()), strict=True)
    for modes, is_missing, completed in rows:
        choices = [
            [n for n in names if n[0] == names[mode][0]] if missing else [names[mode]]
            for mode, missing in zip(modes, is_missing, strict=True)
        ]
        assert tuple(names[code] for code in completed) == oracle.first_best(
            [*product(*choices)], saving
        )


@pytest.mark.parametrize("most", [1 << 22, 16])
def test_imputing_keeps_known_values_and_types(most, monkeypatch):
    monkeypatch.setattr(imputation, "_MOST_COMPLETIONS", most)
    kinds = np.arange(600) % 3
    whole = pl.DataFrame({"kind": np.array(["cat", "dog", "eel"])[kinds], "legs": 4 * (kinds < 2)})
    whole = whole.with_columns(kg=pl.Series(kinds * 10.5), wet=kinds == 2, note=pl.lit("x"))
    holed = with_gaps(whole, 0.1)
    filled = pm.impute(holed)
    assert filled.schema == whole.schema
    assert filled["note"].equals(holed["note"])
    for name in "kind", "legs", "kg", "wet":
        assert (filled[name] == holed[name]).all()
        assert (filled[name] == whole[name]).fill_null(False).mean() > 0.98
    assert pm.impute(whole).equals(whole)


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize("name", ["vote", "mushroom"])
def test_imputing_beats_the_mode(name):
    whole = pl.read_csv(DATA / "tables" / f"{name}.csv", infer_schema=False)
    holed = with_gaps(whole)
    filled, right, by_mode = pm.impute(holed), 0, 0
    for column in whole:
        is_gap = holed[column.name].is_null()
        right += (filled[column.name] == column).filter(is_gap).sum()
        by_mode += (column == holed[column.name].drop_nulls().mode()[0]).filter(is_gap).sum()
    assert right > 1.15 * by_mode
