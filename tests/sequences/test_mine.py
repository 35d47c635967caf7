import io

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine.cli import run
from patmine.sequences import saturation
from tests.sequences.support import counts_of, spelt
from tests.support import DATA, needs_data

S4 = [spelt(text) for text in ("a(abc)(ac)d(cf)", "(ad)c(bc)(ae)", "(ef)(ab)(df)cb", "eg(af)cbc")]


def count(text, data, **query):
    return counts_of(pm.mine_sequences(data, min_count=1, **query)).get(spelt(text), 0)


def test_the_textbook_example():
    found = {
        k: counts_of(pm.mine_sequences(S4, min_count=2, kind=k))
        for k in ("frequent", "closed", "generator", "maximal")
    }
    assert [*map(len, found.values())] == [53, 17, 23, 10]
    assert found["frequent"][spelt("(ab)c")] == 2
    maximal = "(ab)dc (ab)f a(bc)a abc acc dcb eacb ebc efcb fbc"
    assert {*found["maximal"]} == {*map(spelt, maximal.split())}


def test_minimal_distinguishing_subsequences_and_non_overlapping_counts():
    data = pm.read_sequences(["CBAB", "AACCB", "BBAAC", "BCAB", "ABACB"], target=[*"+++--"])
    found = pm.mine_sequences(
        data, kind="minimal-distinguishing", positive="+", max_gap=1, min_support=1 / 3
    )
    assert {*counts_of(found)} == {*map(spelt, ["BB", "CC", "BAA", "CBA"])}
    data = pm.read_sequences(["ababa", "c"], target=[*"+-"])
    for counting, density in ("non-overlapping", 2 / 5), ("all-occurrences", 4 / 10):
        query = {"kind": "emerging", "counting": counting}
        assert [count("aba", data, min_density=d, **query) for d in (density - 0.01, density)] == [
            1,
            0,
        ]


def test_gaps():
    data = ["axb", "abab", "ba"]
    assert [count("ab", data), count("ab", data, max_gap=0), count("aa", data)] == [2, 1, 1]
    assert "with no others between them" in pm.mine_sequences(data, max_gap=0).header()
    assert count("ab", ["axxab", "ab"], max_gap=0) == 2
    assert [count(text, ["abc", "abc"], max_gap=0) for text in ("abc", "ac")] == [2, 0]
    far = ["a" + "x" * 12 + "b"] * 2
    assert [count("ab", far), count("ab", far, max_gap=11), count("ab", far, window=13)] == [
        2,
        0,
        2,
    ]


@pytest.mark.parametrize("n_items", [70, 200, 400])
def test_wide_alphabets_agree_with_prefixspan_and_with_a_recount(n_items):
    random = np.random.default_rng(n_items)
    weights = 1 / np.arange(5, n_items + 5)
    rows = [
        random.choice(n_items, random.integers(60), p=weights / weights.sum()) for _ in range(400)
    ]
    data, query = (
        pm.read_sequences(rows, target=random.integers(2, size=400)),
        {"min_count": 6, "max_size": 3},
    )
    found = pm.mine_sequences(data, kind="frequent", **query)
    assert found.to_polars().equals(
        pm.mine_sequences(data, algorithm="prefixspan", **query).to_polars()
    )
    contrasts = pm.mine_sequences(data, kind="emerging", **query)
    for name in "count_target", "count_other":
        assert (contrasts.evaluate(data).column(name) == contrasts.column(name)).all()


@pytest.mark.parametrize("limits", [{}, {"max_gap": 0}])
@pytest.mark.parametrize("n_items", [4, 10**6])
def test_a_pattern_thousands_of_events_long(n_items, limits):
    row = np.random.default_rng(0).integers(n_items, size=1500).tolist()
    found = pm.mine_sequences([row, row], min_count=2, kind="closed", **limits)
    assert counts_of(found) == {tuple((item,) for item in row): 2}
    assert found.rows(0, [[*row, 1], row[1:]]) == [0]


def test_limits_on_memory_and_time():
    twins = [list(range(60))] * 2
    with pytest.raises(pm.TooManyPatterns, match="max_gap"):
        pm.mine_sequences(twins, min_count=2, max_memory="50MB")
    assert not pm.mine_sequences(twins, min_count=2, time_limit=0.05).complete
    assert len(pm.mine_sequences([*twins, [99]], min_count=2, kind="generator")) == 60
    assert len(pm.mine_sequences([[range(60)]] * 2, min_count=2, kind="closed")) == 1


def test_threads_and_streams_change_no_byte(tmp_path):
    log = pm.read_sequences(pm.datasets.clicks(200))
    pm.mine_sequences(log, min_count=5, threads=1).save(tmp_path / "a.parquet")
    pm.stream_sequences(log, min_count=5, threads=3).save(tmp_path / "b.parquet")
    assert len(pm.load(tmp_path / "a.parquet")) > 100_000
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()


@pytest.mark.parametrize(
    "mine",
    [
        lambda log: pm.mine_sequences(log, kind="closed", top=5, max_delay="10m"),
        lambda log: pm.mine_sequences(log, kind="frequent", min_count=10**6),
        pm.mine_sequences,
        lambda log: pm.mine_sequences(log, kind="location", min_score=0.2),
        pm.mine_sequence_rules,
        lambda log: pm.mine_episodes(log, window="5m"),
        lambda log: pm.mine_periodic(log, max_period="2d"),
    ],
)
def test_a_saved_result_opens_whole_and_keeps_its_limits(mine, tmp_path):
    log = pm.read_sequences(pm.datasets.clicks(500), before="cancel")
    (found := mine(log)).save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    assert (loaded.header(), loaded.to_polars().rows()) == (
        found.header(),
        found.to_polars().rows(),
    )
    assert loaded.evaluate(log).column("count").tolist() == found.column("count").tolist()
    assert "<p>" in found._repr_html_()


def test_text_is_unambiguous_and_no_formula(tmp_path):
    found = pm.mine_sequences([["=1", ["a → b", "x, y"], "z"]], min_count=1, kind="maximal")
    assert found.to_text()["pattern"][0] == '"=1" → {"a → b", "x, y"} → z'
    found.save(tmp_path / "found.spmf")
    assert (tmp_path / "found.spmf").read_text().endswith("1 -1 2 3 -1 4 -1 #SUP: 1\n")


def test_a_funnel_shows_the_drop_off_and_the_time_of_each_step():
    log = {"user": [1, 1, 1, 2, 2, 3, 4], "time": [0, 2, 9, 0, 4, 0, 0], "event": [*"abcabaa"]}
    funnel = pm.mine_sequences(log, min_count=1, min_size=3).funnel(0)
    assert funnel.rows() == [
        ("a", 4, 1.0, None, None),
        ("b", 2, 0.5, 0.5, 3.0),
        ("c", 1, 0.25, 0.5, 7.0),
    ]


def test_the_journey_before_an_outcome_is_found_and_holds_on_new_users():
    found = pm.mine_sequences(pm.read_sequences(pm.datasets.clicks(), before="cancel"))
    assert found.to_text()["pattern"].to_list() == ["error → invoice → chat"]
    assert found.evaluate(pm.datasets.clicks(seed=1)).findings()[0].endswith("It holds.")
    permuted = pm.mine_sequences(
        found.data, correction="westfall-young", permutations=39, max_size=3
    )
    assert permuted[0]["p_adjusted"] == 1 / 40


@pytest.mark.parametrize("lengths", [(6, 12), (12, 6), (8, 8)])
@pytest.mark.parametrize("routine", ["su.", ".o", "su.O"])
def test_a_routine_opening_or_closing_is_no_finding(routine, lengths):
    random, (opening, closing) = np.random.default_rng(0), routine.split(".")
    middles = [
        "".join(random.choice([*"abcdefgh"], 2 + random.poisson(lengths[i % 2])))
        for i in range(3000)
    ]
    # The closing O is one that the outcome forestalls.
    ends = [closing, closing.strip("O") + "X"]
    data = pm.read_sequences(
        [opening + row + ends[i % 2] for i, row in enumerate(middles)], before="X"
    )
    assert [len(pm.mine_sequences(data, positive=name)) for name in ("X", "no X")] == [0, 0]


@pytest.mark.parametrize(
    "options",
    [
        {"idle_gap": "3m"},
        {"idle_gap": "3m", "count_by": "user"},
        {"collapse_repeats": True},
        {"before": "cancel", "observe": "time"},
    ],
)
def test_a_new_log_is_read_as_the_mined_one_was(options, tmp_path):
    log = pm.datasets.clicks(500).rename({"user": "who", "time": "when"})
    found = pm.mine_sequences(pm.read_sequences(log, sequence="who", time="when", **options))
    found.save(tmp_path / "found.parquet")
    again = pm.load(tmp_path / "found.parquet").evaluate(log)
    assert again.column("count").tolist() == found.column("count").tolist() != []


def test_features_never_see_past_the_outcome():
    found = pm.mine_sequences(pm.read_sequences(["cabX", "bac", "abcX", "cba"] * 30, before="X"))
    assert found.rows(0, ["ab", "aXb"]) == [0]


def test_the_default_limits_the_gaps_where_it_could_not_end(monkeypatch):
    monkeypatch.setattr(saturation, "_MOST_WORK", 10**7)
    random = np.random.default_rng(0)
    assert pm.mine_sequences(random.integers(4, size=(50, 100))).query["max_gap"] == 0
    assert "max_gap" not in pm.mine_sequences(random.integers(2, size=(20, 12))).query


@pytest.mark.parametrize("longer", [0, 1])
def test_mere_length_is_no_finding(longer):
    random = np.random.default_rng(longer)
    rows = [
        [
            *random.choice([*"abcde"], random.integers(1, 30 if i % 2 == longer else 8)),
            *["X"] * (i % 2),
        ]
        for i in range(3000)
    ]
    assert len(pm.mine_sequences(pm.read_sequences(rows, before="X"))) == 0
    assert len(pm.mine_sequences([row[:-1] for row in rows], target=np.arange(3000) % 2)) > 0


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"max_delay": 5}, "needs times"),
        ({"window": "10m"}, "no unit"),
        ({"min_gap": 2, "max_gap": 1}, "from 2 up"),
        ({"kind": "emerging"}, "no classes"),
        ({"min_growth": 2}, "for contrasts"),
        ({"kind": "maximal"}, "one threshold"),
        ({"algorithm": "clospan", "kind": "maximal"}, "does not find"),
        ({"algorithm": "scp-miner"}, "non-overlapping"),
        ({"starts_with": "a", "exclude": "a"}, "both name"),
        ({"target": [1, 2], "gaps": "1"}, "ranges like"),
        ({"target": [1, 2], "counting": "non-overlapping"}, "min_density"),
        ({"target": [1, 2], "per_sequence": 2}, "covering"),
    ],
)
def test_a_bad_query_is_named(query, message):
    with pytest.raises(pm.OptionError, match=message):
        pm.mine_sequences(["ab", "ba"], **query)


def test_the_commands(file, capsys):
    path = str(file(pm.datasets.clicks(800).rename({"user": "who"}).write_csv()))

    def first_row(line):
        assert run([*line.split(), path, "--sequence", "who"]) == 0
        return pl.read_csv(io.StringIO(capsys.readouterr().out)).row(0)

    assert first_row("sequences --before cancel")[:2] == ("error → invoice → chat", "cancel")
    assert first_row("sequences --ends-with pay --max-delay 3m")[0] == "cart → pay"
    assert first_row("sequence-rules --min-count 80 --max-gap 1")[:2] == ("error → invoice", "chat")
    assert first_row("episodes --window 2m --min-count 100")[0] == "home"
    assert first_row("periodic --max-period 1d")[0] == "home"
    assert run(["profile", path, "--sequence", "who"]) == 0
    assert "800 sequences, 17 items" in capsys.readouterr().out


@needs_data
@pytest.mark.slow
def test_the_published_counts():
    expected = pl.read_csv(DATA / "expected.csv").rows()
    for name, _, kind, least, _, number, _ in (row for row in expected if row[1] == "sequences"):
        assert len(pm.mine_sequences(DATA / name, kind=kind, min_count=least)) == number
