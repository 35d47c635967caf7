import html
import re

import polars as pl
import pytest

import patmine as pm
from patmine import privacy
from patmine.cli import run
from patmine.viz.sentences import sentences_of
from tests.viz.samples import FAMILIES, NAMES, result


@pytest.fixture
def report(tmp_path):
    """Write a report, and return it without the scripts that are the same in all."""

    def write(found, **options):
        found.report(tmp_path / "report.html", **options)
        text = (tmp_path / "report.html").read_text().partition("<script>")[0]
        return html.unescape(text.partition("<body")[2])

    return write


def cells(text, pattern):
    return re.findall(
        r">([^<]*|< \d+)</td>", text.partition(f"<td>{pattern}</td>")[2].partition("</tr>")[0]
    )


def test_sentences():
    baskets = [["tea", "jam"]] * 3 + [["tea"], ["egg"]]
    assert sentences_of(pm.mine_itemsets(baskets, min_count=4)) == [
        "{tea} is in 4 of 5 baskets (80.0%)."
    ]
    assert sentences_of(pm.mine_rules(baskets, min_count=3, consequent="jam")) == [
        "Of the 4 baskets with {tea}, 75.0% have {jam}, against 60.0% of all."
    ]
    assert sentences_of(pm.mine_sequence_rules([["a", "b"], ["a"]], min_count=1)) == [
        "Of the 2 sequences with a, 50.0% go on to b, against 50.0% of all."
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_report_has_its_parts_with_and_without_a_mask(report, family):
    for mask_below in (None, 3):
        text = report(result(family), mask_below=mask_below)
        assert re.findall("<h2>(.*?)</h2>", text) == [
            "Findings",
            "Patterns",
            "The question",
            "The data",
        ]


def test_the_same_result_gives_the_same_report(report):
    assert report(result("rules")) == report(result("rules"))


def test_a_report_holds_no_row(report):
    people = pm.datasets.customers().frame.with_columns(
        name=pl.format("person-{}", pl.int_range(pl.len())), secret=987654 + pl.int_range(pl.len())
    )
    text = report(pm.mine_contrasts(pm.read_table(people, id="secret"), target="left"))
    assert "<td>name</td>" in text
    assert "person-" not in text
    assert not re.search("98[78],?[6-9]\\d\\d\\b<", text)


def test_a_pattern_of_one_row_is_left_out_unless_asked_for(report):
    found = pm.mine_itemsets([["tea"]] * 9 + [["rare drug", "tea"]], min_count=1)
    text = report(found)
    assert "rare drug" not in text
    assert "Left out: 2 patterns that would describe a single row." in text
    assert "rare drug" in report(found, mask_below=1)


def test_small_counts_and_what_gives_them_away_are_masked(report):
    baskets = [["a", "b"]] * 37 + [["a"]] * 2 + [["b"]] * 9 + [["c", "d"]] * 3 + [["e", "f"]] * 20
    text = report(pm.mine_rules(baskets, min_count=1), mask_below=5)
    assert "{c}" not in text
    assert cells(text, "{a}") == ["{b}", *["masked"] * 4]
    assert cells(text, "{e}") == ["{f}", "20", "28.2%", "100.0%", "3.55"]
    assert "a → b" not in text.replace("\\u2192", "→")
    assert "with {a}" not in text


def test_a_small_cell_of_a_contrast_says_so(report):
    rows = {"x": ["u"] * 52 + ["v"] * 50, "y": ["yes"] * 50 + ["no"] * 42 + ["yes"] * 10}
    found = pm.mine_contrasts(pl.DataFrame(rows), target="y", positive="yes")
    assert cells(report(found, mask_below=5), "{x = u}")[:5] == [
        "yes",
        "masked",
        "masked",
        "< 5",
        "masked",
    ]
    with pytest.raises(pm.OptionError, match="fewer than 50 rows"):
        report(found, mask_below=50)


def test_a_large_result_says_what_is_left_out(report):
    text = report(pm.mine_itemsets([[*range(17)]] * 2, min_count=2))
    assert "The best 2,000 of 131,071 frequent itemsets; 129,071 are left out." in text


def test_an_empty_result_says_why(report):
    assert "needs 3 baskets" in report(pm.mine_itemsets([["a"], ["b"], ["c"]], min_count=3))


def test_a_stream_and_another_suffix_are_refused(tmp_path):
    with pytest.raises(pm.OutputError, match="whole result"):
        pm.stream_itemsets([["a"]], min_count=1).save(tmp_path / "report.html")
    with pytest.raises(pm.OptionError, match="web page"):
        result("rules").report(tmp_path / "report.csv")
    assert not [*tmp_path.iterdir()]


def test_the_command_writes_a_report(file, tmp_path, capsys):
    line = ["rules", str(file("tea,jam\n" * 9 + "egg\n" * 9)), "--min-count", "2"]
    assert run([*line, "-o", str(tmp_path / "r.html"), "--title", "<Q3>", "--mask-below", "5"]) == 0
    assert "<h1>&lt;Q3&gt;</h1>" in (tmp_path / "r.html").read_text()
    assert run([*line, "-o", str(tmp_path / "r.csv"), "--mask-below", "5"]) == 1
    assert "are for a report" in capsys.readouterr().err


@pytest.mark.slow
def test_a_report_draws_sorts_and_searches_with_no_network(page, tmp_path):
    found = result("rules")
    found.report(tmp_path / "report.html", title=NAMES[1])
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_function("() => document.querySelectorAll('.gtitle').length == 4")
    assert page.inner_text("h1") == NAMES[1]
    assert not page.locator("img, i, a[href], b").count()
    shown = page.locator("#patterns tbody tr:not([hidden])")
    counts = found.filter("count > 1").column("count")
    for extreme in (counts.max(), counts.min()):
        page.click("#patterns th:text-is('count')")
        assert shown.first.locator("td").nth(2).inner_text() == str(extreme)
    page.fill("#search", "<B>bold")
    assert shown.count() == len(found.filter(f'contains("{NAMES[0]}")'))


def test_a_pattern_that_was_mined_from_a_few_rows_stays_out_once_evaluated(report):
    found = pm.mine_itemsets([["tea"]] * 9 + [["rare drug", "tea"]], min_count=1)
    assert "rare drug" not in report(found.evaluate([["tea"]] * 9))
    rules = pm.mine_rules([["a", "b"]] * 37 + [["a"]] * 2, min_count=1, consequent="b")
    assert "94.9%" not in report(rules.evaluate([["a", "b"]] * 20), mask_below=5)


def test_a_private_report_says_that_counts_are_noisy_and_keeps_all_patterns(report):
    found = privacy.mine_private_itemsets([["a"]], items=["a"], epsilon=500, top=1)
    assert "{a} has a noisy count of 1." in report(found)


def test_rules_that_hold_nowhere_say_so():
    found = pm.mine_rules([["a", "b"]], min_count=1, consequent="b").evaluate([["c"]])
    assert sentences_of(found) == ["There are no baskets with {a}."]
    assert found.plot().layout.title.text == "Nothing to draw"


@pytest.mark.parametrize(
    "line", ["stream --min-count 2 --miner exact", "classify --target y --folds 2"]
)
def test_commands_that_print_more_than_a_result_write_a_report_too(line, file, tmp_path):
    command, *options = line.split()
    rows = "x,y\n" * (command == "classify") + "tea,jam\negg,ham\n" * 20 + "egg,jam\n"
    assert run([command, str(file(rows)), *options, "-o", str(tmp_path / "r.html")]) == 0
    assert "tea}</td>" in (tmp_path / "r.html").read_text()
