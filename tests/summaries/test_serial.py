from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.core.run import Run
from patmine.summaries.serial_table import SerialTable
from tests.oracles import summaries as oracle
from tests.summaries.support import as_sets

events = st.sets(st.integers(0, 2), min_size=1, max_size=2).map(sorted)
logs = st.lists(st.lists(events, min_size=1, max_size=14), min_size=1, max_size=4)
patterns = st.lists(events, min_size=1, max_size=4).filter(lambda p: sum(map(len, p)) > 1)
PLANTED = [[[1], [2], [3], [4]], [[5, 6], [7], [8, 9]], [[10], [10], [11]]]


def planted(sequences=150, seed=0):
    """Patterns among random events, one of which now and then interrupts them."""
    random, log = np.random.default_rng(seed), []
    for _ in range(sequences):
        log.append([])
        for pattern in random.integers(0, 12, 12):
            for event in PLANTED[pattern] if pattern < 3 else [[int(random.integers(40))]]:
                log[-1] += [event] + [[int(random.integers(40))]] * (random.random() < 0.1)
    return log


def patterns_of(found):
    return [tuple(as_sets(row["pattern"])) for row in found]


@settings(max_examples=150)
@given(logs, st.lists(patterns, max_size=5), st.data())
def test_each_change_saves_what_the_definition_says(log, pool, data):
    sequences, table, members = (
        [*map(as_sets, log)],
        SerialTable(pm.read_sequences(log), 3, Run()),
        set(),
    )

    def total(own):
        return sum(oracle.serial_lengths(sequences, oracle.in_serial_order(sequences, own)))

    for pattern in pool + data.draw(st.permutations(pool)):
        tokens = tuple(item + 3 * (i > 0) for event in pattern for i, item in enumerate(event))
        changed, commits = members ^ {tuple(as_sets(pattern))}, data.draw(st.integers(0, 3)) > 0
        saved = table.toggle(tokens, commits=commits)
        assert saved == pytest.approx(total(members) - total(changed), abs=1e-8)
        members = changed if commits else members


def test_planted_patterns_are_recovered():
    found = pm.summarize(pm.read_sequences(planted()))
    assert sorted(row["pattern"] for row in found[:3]) == PLANTED
    whole = pm.summarize(pm.read_sequences([[event for row in planted() for event in row]]))
    assert sorted(row["pattern"] for row in whole[:3]) == PLANTED


def test_covers_and_lengths_are_their_definition(tmp_path):
    log, new = planted(40), planted(10, seed=1)
    found = pm.summarize(pm.read_sequences(log))
    found.save(tmp_path / "found.parquet")
    loaded, codes = pm.load(tmp_path / "found.parquet"), patterns_of(found)
    assert repr(loaded) == repr(found)
    ordered = oracle.in_serial_order([*map(as_sets, log)], patterns_of(found.filter("size > 1")))
    for rows, assessed in (log, found), (new, loaded.evaluate(new)):
        expected = oracle.serial_cover(sequences := [*map(as_sets, rows)], ordered)
        bits = assessed.figures["data_bits"], assessed.figures["table_bits"]
        assert bits == pytest.approx(oracle.serial_lengths(sequences, ordered))
        usages = Counter(pattern for _, pattern, _ in expected)
        assert assessed.column("usage").tolist() == [usages[code] for code in codes]
    decoded = [[[] for _ in row] for row in log]
    for row, code, positions in loaded.cover(log).rows():
        items = [item for event in codes[code] for item in sorted(event)]
        for item, position in zip(items, positions, strict=True):
            decoded[row][position].append(item)
    assert [[sorted(event) for event in row] for row in decoded] == log
    assert found.transform().sum(axis=0).tolist() == found.column("count").tolist()


def test_limits_on_a_summary_of_sequences():
    log = pm.read_sequences(planted())
    assert len(pm.summarize(log, top=2).filter("size > 1")) == 2
    assert pm.summarize(log, max_size=2).column("size").max() == 2
    assert not pm.summarize(log, time_limit=1e-6).complete
    assert "Nothing was found" in repr(pm.summarize(pm.read_sequences([[]])))
    with pytest.raises(pm.OptionError, match="compression"):
        pm.summarize(log, method="tiling")


def test_no_occurrence_runs_from_one_visit_into_the_next():
    times = np.arange(400) + 100 * (np.arange(400) // 2)
    log = {"user": [1] * 400, "time": times, "event": [*"abcd"] * 100}
    visits = pm.read_sequences(
        log, sequence="user", time="time", event="event", idle_gap=50, count_by="user"
    )
    assert pm.summarize(visits).column("size").tolist() == [2, 2]


def test_a_pattern_is_found_from_its_rarest_item():
    log = [[[0]] * n + [[0, 1]] + [[0]] * 60 + [[2]] for n in (0, 1, 2, 40)]
    sequences, table = [*map(as_sets, log)], SerialTable(pm.read_sequences(log), 3, Run())
    for tokens, events in {(0, 0, 2): [[0], [0], [2]], (0, 0, 4): [[0], [0, 1]]}.items():
        after = sum(oracle.serial_lengths(sequences, [tuple(as_sets(events))]))
        saved = sum(oracle.serial_lengths(sequences, [])) - after
        assert table.toggle(tokens, commits=False) == pytest.approx(saved)
