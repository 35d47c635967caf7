import io
import shlex
import threading
import time
import zipfile

import pytest

import patmine as pm
from patmine import privacy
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


def test_a_wider_answer_is_of_the_same_kind():
    for file, reading, task in [("-it's.csv", {}, "itemsets"), ("log.csv", LOG, "sequences")]:
        short, wide = (visited(file, reading, task=task, top=top) for top in (None, 200))
        assert wide.names[: len(short.names) // 2] == short.names[: len(short.names) // 2]
        assert wide.found.query["kind"] == "closed"


def test_a_threshold_does_not_drop_the_classes_of_graphs(tmp_path):
    (tmp_path / "assay.csv").write_text("smiles,toxic\n" + "CCO,yes\nCCN,no\n" * 20)
    reading = {"target": "toxic", "format": "smiles"}
    visit = visited("assay.csv", reading, task="subgraphs", min_support=0.1)
    assert visit.found.query["kind"] == "subgroup"


def test_the_rows_of_a_log_leave_out_its_times():
    visit = visited("log.csv", LOG, task="sequences")
    assert visit.source.rows(visit.candidates[:1], 1)[0].columns == ["user", "events"]


def test_saved_contrasts_are_filtered_by_item():
    pm.mine_contrasts(pm.datasets.customers(), target="left", positive="yes").save("c.parquet")
    visit = visited("c.parquet", {}, task="show", must_contain=["plan = basic"])
    assert visit.names == ["age < 30, plan = basic → left = yes"]


def test_a_saved_private_result_has_no_support_and_takes_marks():
    found = privacy.mine_private_itemsets([["a"]], items=["a", "b"], epsilon=1)
    found.save("private.parquet")
    visit = visited("private.parquet", {}, task="show")
    assert "min_support" not in visit.task.knobs
    visit.mark(visit.names[-1], True)
    assert visit.order[0] == 2


def test_patterns_that_are_spelt_alike_are_marked_apart():
    pm.load("saved.parquet")[[0, 0]].save("twice.parquet")
    visit = visited("twice.parquet", {}, task="show")
    visit.mark(visit.names[1], True)
    assert visit.order.tolist() == [1, 0]


def test_the_page_says_what_a_log_holds():
    assert "6,000 events" in str(page.layout(source_of("log.csv", LOG), "key"))
