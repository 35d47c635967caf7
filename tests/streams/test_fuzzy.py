import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine import streams
from patmine.streams.breeding import _neighbours
from tests.streams.support import QUICK, planted
from tests.support import mixed_table

BOTH = pytest.mark.parametrize("kind", [streams.FEPDS, streams.CE3PMDS])


def rules_of(miner, name="yes"):
    found = [row for row in miner.result() if row["class"] == name]
    return [[text.split(" (")[0] for text in row["pattern"]] for row in found]


@BOTH
def test_a_planted_change_is_followed(kind):
    miner = kind(target="y", batch_size=2000, generations=30)
    miner.update(planted(4000, 0, 1))
    assert rules_of(miner)[0] == ["x0 is high", "x1 is low"]
    assert miner.tested[1]["confidence"] > 0.6
    miner.update(planted(2000, 4, 2))
    assert miner.tested[1]["confidence"] < 0.4  # the old rules were tested first
    assert rules_of(miner)[0] == ["x2 is low", "x4 is high"]
    assert not any("x0" in text for rule in rules_of(miner) for text in rule)
    assert miner.n_trainings == (3 if kind is streams.FEPDS else 2)


@BOTH
def test_the_measures_are_exact_in_the_last_batch(kind, tmp_path):
    frame, classes = mixed_table(0, 1900, 3)
    frame = frame.with_columns(y=pl.Series(classes))
    miner = kind(target="y", batch_size=600, ranges="x=0,1", **QUICK)
    miner.update(frame)
    found, last = miner.result(), frame[1200:1800]
    assert {row["class"] for row in found} == {"c0", "c1", "c2"}
    assert not found.complete
    for index, row in enumerate(found):
        covered = last.filter(found.expression(index))["y"]
        assert (row["count"], row["count_target"]) == (
            len(covered),
            (covered == row["class"]).sum(),
        )
    found.save(tmp_path / "rules.parquet")
    again = pm.load(tmp_path / "rules.parquet").evaluate(last)
    assert again.column("count").tolist() == found.column("count").tolist()


@BOTH
def test_noise_gives_no_rules(kind):
    miner = kind(target="y", batch_size=1000, **QUICK)
    miner.update(planted(2000, 0, 1).with_columns(pl.col("y").shuffle(1)))
    assert "in which a rule is significant" in repr(miner.result())


def test_a_restart_finds_the_rule_that_the_best_one_dominates():
    frame = planted(6000, 0, 1, columns=8)
    also = pl.all_horizontal(pl.col(f"x{i}") > 0.5 for i in (3, 4, 5)) & (pl.col("x7") < 0.85)
    miner = streams.CE3PMDS(target="y", batch_size=6000)
    miner.update(frame.with_columns(y=pl.when(also).then(pl.lit("yes")).otherwise("y")))
    assert rules_of(miner)[:2] == [
        ["x0 is high", "x1 is low"],
        ["x3 is high", "x4 is high", "x5 is high"],
    ]
    found = miner.result()
    covers, classes = found.transform().toarray().T, found.counts["class"]
    for better, worse in zip(*np.triu_indices(len(found), 1), strict=True):
        assert classes[better] != classes[worse] or covers[better][covers[worse]].mean() < 0.8


@BOTH
def test_memory_is_bounded_while_columns_and_classes_come_and_go(kind, tmp_path):
    miner, sizes = kind(target="y", batch_size=300, **QUICK), []
    for step in range(12):
        frame = planted(300, step % 2, 2, step).with_columns(
            id=pl.format("r{}", pl.row_index() + 300 * step)
        )
        frame = frame.drop("x2") if step == 4 else frame
        miner.update(frame.with_columns(y=pl.lit("no")) if step == 7 else frame)
        assert miner.result().n_rows == 300
        miner.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert max(sizes) < 1.3 * sizes[0]
    assert rules_of(miner)[0] == ["x1 is high", "x2 is low"]


def test_a_column_keeps_its_type():
    miner = streams.CE3PMDS(target="y")
    rows = [{"x": 1, "y": 0}, {"x": "many", "y": 1}, {"x": 2}, [1], {"x": None, "y": 1}]
    assert miner.absorb(rows) == [
        "Record 2: 'x' has held numbers so far, but here it is 'many'.",
        "Record 3: It has no value for 'y'.",
        "Record 4: [1] is not a row with named fields.",
    ]
    with pytest.raises(pm.InputError, match="has held numbers"):
        miner.update({"x": ["few"], "y": [1]})
    assert miner.n_rows == 2


def test_odd_records_neither_stop_the_stream_nor_start_a_search(tmp_path):
    miner, rows = streams.CE3PMDS(target="y", batch_size=1000), planted(2000, 0, 1).to_dicts()
    rows[5] |= {
        "y": "Yes",
        "*": 1,
        "": "a",
        "^x.*$": "b",
        "a b": '"b", {c}',
        "x3": 10**400,
        "x4": 10**30,
    }
    rows[1005] |= {"y": "YES", "x5": [1], "x2": float("nan"), "*": 2}
    assert miner.absorb(rows) == []
    miner.save(tmp_path / "state")
    miner = streams.load(tmp_path / "state")
    assert (rules_of(miner)[0], miner.n_trainings) == (["x0 is high", "x1 is low"], 1)


def test_the_grid_wraps_around():
    assert sorted(_neighbours(12)[0]) == [1, 3, 4, 8]


@pytest.mark.parametrize(
    "options", [{"target": None}, {"ranges": "x=2,1"}, {"labels": 9}, {"objectives": "wracc"}]
)
def test_bad_options(options):
    with pytest.raises(pm.OptionError, match=f"`{next(iter(options))}=`"):
        streams.CE3PMDS(**{"target": "y"} | options)


def test_the_columns_that_options_name_are_found_or_refused():
    frame = planted(2500, 0, 1).with_columns(leak="y")
    miner = streams.CE3PMDS(target="y", batch_size=2000, ignore="Leak", ranges="X0=0,1")
    miner.update(frame)
    miner.update(frame.drop("leak").head(5))
    texts = str(miner.result().to_text()["pattern"].to_list())
    assert "X0 is high" in texts
    assert "leak" not in texts.lower()
    for options in {"ignore": "leek"}, {"ranges": "leek=0,1"}:
        with pytest.raises(pm.OptionError, match="no column 'leek'"):
            streams.CE3PMDS(target="y", **options).update(frame)
