import io

import polars as pl
import pytest

import patmine as pm
from patmine import compare
from patmine.cli import run
from patmine.core.catalogue import ALGORITHMS
from tests.support import T7, letters, random_baskets


def test_the_catalogue_is_listed(capsys):
    assert run(["algorithms"]) == 0
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert listed >= {"lp-tree", "close-by-one", "n-list", "mrg-exp", "rarity", "afrim", "fepds"}
    assert listed >= {row.name for row in ALGORITHMS}


@pytest.mark.slow
def test_the_command_runs_algorithms_at_each_threshold(file, capsys):
    path = file("".join(" ".join(basket) + "\n" for basket in letters(T7)), "t7.dat")
    options = "--algorithm lcm --algorithm auto --min-count 2 --min-count 4 --to csv"
    assert run(["compare", str(path), *options.split()]) == 0
    runs = pl.read_csv(io.StringIO(capsys.readouterr().out))
    assert runs.select("min_count", "algorithm", "outcome", "patterns").rows() == [
        (4, "lcm", "agrees", 6),
        (4, "auto", "agrees", 6),
        (2, "lcm", "agrees", 11),
        (2, "auto", "agrees", 11),
    ]
    assert (runs["fastest"] <= runs["slowest"]).all()


@pytest.mark.slow
def test_a_run_that_takes_too_long_is_reported():
    baskets = random_baskets(3000, 60, 0.6)
    compared = pm.compare_algorithms(baskets, algorithm="h-mine", min_count=50, time_limit=0.1)
    assert compared.runs["outcome"].to_list() == ["over time_limit"]
    assert "3,000 baskets: 60 items, 36.1 in a basket" in repr(compared)


@pytest.mark.slow
def test_a_run_that_needs_too_much_memory_is_reported_with_no_time_limit():
    options = {"min_count": 1, "max_memory": "1KB", "time_limit": None}
    compared = pm.compare_algorithms(letters(T7), algorithm="auto", **options)
    assert compared.runs["outcome"].to_list() == ["over max_memory"]


def test_a_different_answer_is_found_out(monkeypatch):
    def altered(_, options, __):
        baskets = letters(T7.replace("AEF", "ADF") if options["algorithm"] == "lcm" else T7)
        return compare._digest(pm.mine_itemsets(baskets, min_count=1, max_size=1))

    monkeypatch.setattr(compare, "_run", altered)
    compared = pm.compare_algorithms(letters(T7), kind="closed", min_count=1)
    assert not compared.agree
    assert compared.runs.filter(outcome="DIFFERS")["algorithm"].to_list() == ["lcm"]


def test_wrong_options_fail_before_any_run():
    with pytest.raises(pm.OptionError, match="does not find 'closed'"):
        pm.compare_algorithms(letters(T7), algorithm=["lcm", "eclat"], min_count=1)
    with pytest.raises(pm.OptionError, match="No published algorithm finds 'k-free'"):
        pm.compare_algorithms(letters(T7), kind="k-free", min_count=1)
    with pytest.raises(pm.OptionError, match="one or more thresholds"):
        pm.compare_algorithms(letters(T7))
