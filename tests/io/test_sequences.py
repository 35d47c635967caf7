import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import patmine as pm

LOG = "user,time,event\n2,2024-03-05 10:00:00,b\n1,2024-03-05 10:07:00,c\n1,2024-03-05 10:00:00,a\n"


def spelt(data, **options):
    data = io.StringIO(data) if isinstance(data, str) else data
    rows = pm.read_sequences(data, **options).to_polars()["events"].to_list()
    return " | ".join(" ".join("+".join(map(str, event)) for event in row) for row in rows)


@pytest.mark.parametrize(
    "data",
    [
        LOG,
        LOG.replace(",", ";"),
        "Export of March\n\n" + LOG.replace("user,time,event", "User ID,Timestamp,Action") + ",,\n",
        LOG.replace("2024-03-05", "5 Mar 2024"),
        LOG.replace("2024-03-05 ", ""),
        "user,time,event\n1,2024-03-05T11:30:00+02:00,a\n1,2024-03-05T10:00:00Z,c\n2,2024-03-05T10:00:00Z,b",
        "user,t,event\n1,13/3/2024 11:30 +0200,a\n1,13/3/2024 10:00 UTC,c\n2,1/3/2024 9:00 -01,b",
        "user;time;event\n1;10,5;c\n1;9,75;a\n2;1;b\n",
        "user,event\n1,a\n2,b\n1,c\n",
        "a c\nb\n",
        "a -> c\nb\n",
        "a > c\nb\n",
        "user,time,date,event\n1,09:00,2024-01-02,c\n1,10:00,2024-01-01,a\n2,9:00,2024-01-01,b",
        LOG.replace(":00,", ':00,123",').replace(",2024", ',"2024'),
        LOG.replace("2024-03-05 ", "05/Mar/2024:").replace(":00,", ":00 -0700,"),
        LOG.replace("2024-03-05", "Tue Mar  5").replace(":00,", ":00 2024,"),
        LOG.replace("10:07:00", "10:00:00.000000001"),
        "user,time,event\n1,2024-02,c\n1,2024-01,a\n2,2024-01,b",
        pd.read_csv(io.StringIO(LOG), parse_dates=["time"], index_col=["user", "time"]),
        pd.read_csv(io.StringIO(LOG), parse_dates=["time"], index_col="time").rename_axis(None),
        "ac\n\nb\n",
        '[["a", "c"], ["b"]]',
        '{"user": 1, "event": "a"}\n{"user": 2, "event": "b"}\n{"user": 1, "event": "c"}',
        "@ITEM=1=a\n@ITEM=2=b\n@ITEM=3=c\n1 -1 3 -1 -2\n# note\n2 -1 -2\n",
        ["ac", "b"],
        [["a", ["c"]], [{"b"}]],
        {"x": ["a", "c"], "y": ["b"]},
        pd.Series([["a", "c"], ["b"]]),
        pd.read_csv(io.StringIO(LOG), parse_dates=["time"]),
        pl.read_csv(io.StringIO(LOG), try_parse_dates=True).lazy(),
        pl.DataFrame({"events": [["a", "c"], ["b"]]}),
        pl.DataFrame({"events": [[["a"], ["c"]], [["b"]]]}),
    ],
    ids=lambda data: repr(data)[:40],
)
def test_each_form_gives_the_same_sequences(data):
    assert spelt(data) == "a c | b"


def test_forms_that_take_an_option():
    assert spelt([(1, 5, "c"), (1, 3, "a")], sequence=1, time=2, event=3) == "a c"
    assert spelt({"path": ["a > c", "b"]}, event="path", item_separator=">") == "a c | b"
    assert (
        spelt("name,dna\nx,ac\ny,b\n", sequence="name", event="dna", format="strings") == "a c | b"
    )
    assert spelt(LOG, sequence="") == "a+b c"
    assert spelt("1,2\n2\n", format="lines") == spelt("1 2\n2\n") == "1 2 | 2"
    assert spelt("time,items\n1,a b\n2,c\n") == "a+b c"
    days = pm.read_sequences({"date": [20240131, 20240201], "event": [*"ab"]})
    assert len(pm.mine_sequences(days, max_delay="1d")) == 1
    times = np.random.default_rng(0).permutation(1000)
    assert spelt({"time": times, "event": times}) == " ".join(map(str, range(1000)))
    assert spelt(LOG, time="") == "c a | b"
    assert spelt("a,c\nb\n", format="lines") == "a c | b"


def test_spmf_with_and_without_times():
    assert (
        spelt("2 1 -1 3 -1 -2\n-2\n7 -1 -2")
        == spelt("2  1\t-1 3 -1 -2\r\n-2\n7 -2")
        == "1+2 3 |  | 7"
    )
    timed = pm.read_sequences(io.StringIO("<0> 1 -1 <5> 2 3 -1 -2\n"), time_unit="m")
    assert timed.to_polars().row(0) == (0, [[1], [2, 3]], [0, 5])
    sizes = [len(pm.mine_sequences(timed, min_count=1, max_delay=d)) for d in ("299s", "5m")]
    assert sizes == [4, 7]


def test_fasta_has_names_and_ignores_case_and_line_breaks():
    found = pm.read_sequences(io.StringIO(">one first\nAc\ngT\n;note\n>two\nA\n"))
    assert found.to_polars().rows() == [("one", [["A"], ["C"], ["G"], ["T"]]), ("two", [["A"]])]


def test_ties_are_one_event_or_keep_their_order_and_are_reported():
    rows = [(1, 5, "a"), (1, 5, "b"), (2, 5, "b"), (2, 5, "a"), (3, 9, "b"), (3, 5, "a")]
    log = pl.DataFrame(rows, ["user", "time", "event"], orient="row")
    assert spelt(log) == "a+b | a+b | a b"
    assert spelt(log, ties="order") == "a b | b a | a b"
    assert "Found 2 events at the same time" in repr(pm.read_sequences(log))


def test_the_hour_that_a_clock_repeats_stays_in_order():
    start = datetime(2024, 10, 27, 0, 30, tzinfo=UTC)
    times = pl.Series([start, start + timedelta(minutes=45)]).dt.convert_time_zone("Europe/Berlin")
    log = pm.read_sequences(pl.DataFrame({"time": times, "event": ["a", "b"]}))
    found = pm.mine_sequences(log, max_delay=timedelta(minutes=45))
    assert found[0]["median_time"] == 2700
    assert found.rows(0, positions=True)["times"][0].equals(times)


def test_visits_or_users_are_counted():
    log = {"user": [1] * 5 + [2] * 2, "time": [0, 1, 50, 51, 51.5, 0, 60], "event": [*"ababbab"]}
    visits = pm.read_sequences(log, idle_gap=10, collapse_repeats=True)
    assert spelt(visits) == "a b | a b | a | b"
    assert pm.mine_sequences(visits).rows(0) == [(1, 1), (1, 2)]
    users = pm.mine_sequences(pm.read_sequences(log, idle_gap=10, count_by="user"), min_count=1)
    counts = dict(users.to_text().select("pattern", "count").rows())
    assert (counts["a"], counts["a → b"], counts.get("b → a")) == (2, 1, None)


def test_before_cuts_at_the_outcome_and_makes_the_lengths_alike():
    data = pm.read_sequences(["abXc", "abcdefX", "ghij", "klmn"], before="X")
    assert spelt(data) == "a b | c d e f | i j | k l m n"
    assert data.classes.to_list() == ["X", "X", "no X", "no X"]
    log = {"user": [1, 1, 1, 2, 2, 2, 2], "time": [0, 5, 6, 0, 1, 2, 9], "event": [*"abXcdef"]}
    assert spelt(log, before="X", observe="time") == "a b | f"


def test_classes_come_from_a_column_a_list_a_mapping_or_a_file(file):
    log = {"user": [1, 2, 1], "event": [*"abc"], "plan": ["x", "y", None]}
    sources = [{"target": t} for t in ("Plan", ["x", "y"], {2: "y", 1: "x"})]
    for source in [*sources, {"target_file": file("x\r\ny\r\n")}]:
        assert pm.read_sequences(log, **source).classes.to_list() == ["x", "y"]


def test_what_is_set_aside_is_counted():
    data = pm.read_sequences(io.StringIO("user,time,event\n1,1,a\n,2,b\n3,,c\n2,3,\n1,4, a \n"))
    assert spelt(data) == "a a | "
    for what in "1 line without a key", "1 line with no time", "1 event with no name", "1 empty":
        assert what in repr(data)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("1 -1 -2\n2 -1 3", {}, "Line 2 does not end in -2"),
        ("1 -1 -2 2 -1 -2", {}, "Line 1 has -2 before its end"),
        ("1 -1 2 -1 #SUP: 4", {}, "mined patterns"),
        ("<1> 1 -1 2 -1 -2", {}, "does not have one time"),
        (LOG.replace("2024-03-05", "05/03/2024"), {}, "date_order"),
        (LOG.replace("10:07:00", "10:07:00+01:00"), {}, "in row 2, with no time zone"),
        (LOG.replace("2024-03-05 10:07:00", "soon"), {}, "'soon' in row 3"),
        (LOG.replace("user", "who"), {}, "`sequence=`"),
        ("user,session,event\n1,1,a\n", {}, "'user' or 'session'"),
        ("user,time,event\n1,,a\n", {}, "No row has a value in 'user' and 'time'"),
        (LOG, {"event": "evnt"}, "Did you mean 'event'"),
        (LOG, {"time": "event", "event": "event"}, "named twice"),
        (LOG, {"target": "time", "time": ""}, "one value for each sequence"),
        (["ab", "b"], {"target": [1, 2, 3]}, "3 values, for 2 sequences"),
        (LOG, {"target": [1, 2]}, "not in the order of its ids"),
        (LOG.replace("time", "occurred"), {}, "'occurred' holds dates"),
        (LOG.replace("time", "day,time").replace(" ", ","), {}, "'day' and then 'time'"),
        (LOG, {"idle_gap": "1M"}, "months in days"),
        (LOG, {"idle_gap": 30}, "needs a unit"),
        (LOG, {"idle_gap": "soon"}, "length of time"),
        (LOG, {"before": "cc"}, "is in no event"),
        (["ab"], {"idle_gap": "1m"}, "needs times"),
        (["ab", "b"], {"before": "b"}, "Every sequence has"),
        ([{"a", "b"}], {}, "not a list of events in order"),
        (pm.read_sequences(["ab"]), {"ties": "order"}, "comes too late"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(pm.PatmineError, match=message):
        spelt(data, **options)
