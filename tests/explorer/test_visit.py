import io
import shlex
import threading
import time
import zipfile

import pytest

import patmine as pm
from patmine.cli import run
from patmine.cli.explore import source_of
from patmine.explorer import page
from patmine.explorer.search import Search
from patmine.explorer.visit import Visit

LOG = {"sequence": ["user"], "time": "time", "event": "event"}
GRAPHS = "".join(f"t # {i}\nv 0 C\nv 1 O\nv 2 {'NS'[i % 2]}\ne 0 1 1\ne 1 2 1\n" for i in range(6))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-it's.csv").write_text("-tea,jam\n" * 20 + "-tea,egg,ham\n" * 9 + "egg,ham\n" * 9)
    pm.datasets.customers().frame.head(500).write_csv("table.csv")
    pm.datasets.clicks().head(6000).write_csv("log.csv")
    (tmp_path / "graphs.gspan").write_text(GRAPHS)
    pm.mine_rules("./-it's.csv", min_count=1).save("saved.parquet")


def visited(file, reading, **settings):
    visit = Visit(source_of(file, reading))
    visit.ask(settings)
    assert visit.settle(300)
    assert visit.found is not None, visit.search.message
    return visit


@pytest.mark.parametrize(
    ("file", "reading", "settings"),
    [
        ("-it's.csv", {}, {"task": "rules", "min_support": 0.1, "must_contain": ["-tea"]}),
        ("-it's.csv", {"ignore_case": True}, {"task": "itemsets", "kind": "maximal", "top": 10}),
        ("-it's.csv", {}, {"task": "summarize"}),
        ("table.csv", {"target": "left"}, {"task": "contrast", "target": "left", "max_size": 2}),
        ("table.csv", {"target": "left"}, {"task": "rules", "min_confidence": 0.5}),
        ("log.csv", LOG, {"task": "sequences", "min_support": 0.3, "must_contain": ["pay"]}),
        ("log.csv", LOG | {"before": ["cancel"]}, {"task": "sequences"}),
        ("log.csv", LOG, {"task": "sequence-rules", "min_support": 0.3}),
        ("graphs.gspan", {}, {"task": "subgraphs", "min_support": 0.5}),
        ("saved.parquet", {}, {"task": "show", "min_confidence": 0.9, "must_contain": ["-tea"]}),
    ],
)
def test_the_command_gives_the_exported_file(file, reading, settings, tmp_path):
    visit = visited(file, reading, **settings)
    exported = zipfile.ZipFile(io.BytesIO(visit.exported("csv")))
    assert run(shlex.split(exported.read("command.txt").decode())[1:]) == 0
    assert (tmp_path / "patterns.csv").read_bytes() == exported.read("patterns.csv")
    visit.mark(visit.names[-1], True)
    assert visit.order[0] == len(visit.names) - 1
    assert page.listing(visit, visit.candidates)
    shown = str(page.detail(visit.source, visit.names[0], visit.candidates[:1]))
    assert ("holds no rows" if file == "saved.parquet" else "that it matches") in shown


def test_the_page_cannot_name_another_file():
    visit = visited("table.csv", {}, task="rules", attributes="log.csv", taxonomy="log.csv")
    assert visit.keywords == {}
    with pytest.raises(pm.OptionError, match="Unknown target"):
        visit.ask({"task": "contrast", "target": "log.csv"})
    with pytest.raises(pm.OptionError, match="Unknown format"):
        visit.exported("csv/../../x.csv")


def test_one_mark_brings_like_patterns_and_outlasts_a_search(tmp_path):
    lines = pm.datasets.groceries().to_polars()["items"].to_list()
    (tmp_path / "shop.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    visit = visited("shop.csv", {}, task="itemsets", min_support=0.005)

    def with_ketchup():
        return sum("ketchup" in visit.names[place] for place in visit.order[:12])

    assert with_ketchup() == 0
    visit.mark("burger buns, ketchup", True)
    assert with_ketchup() >= 4
    visit.ask({"task": "itemsets", "min_support": 0.002})
    assert visit.settle(300)
    assert with_ketchup() >= 4
    visit.mark("burger buns, ketchup", True)
    assert with_ketchup() == 0


def test_a_long_search_shows_progress_and_its_threads_end_when_it_is_cancelled():
    rows = [[item for item in range(70) if item != row] for row in range(70)]
    ended = threading.Event()

    def mine():
        try:
            return pm.mine_itemsets(
                rows, min_count=35, kind="closed", where="size == 36 or size < 2"
            )
        finally:
            ended.set()

    search = Search(mine)
    while not search.share and not ended.is_set():
        time.sleep(0.01)
    search.cancel()
    assert ended.wait(10)
    assert (search.found, search.message) == (None, "The search was cancelled.")


def test_an_error_becomes_a_message():
    search = Search(lambda: pm.mine_itemsets([["a"]], min_support=5))
    assert search.wait(60)
    assert "min_count" in search.message
