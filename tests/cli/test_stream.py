import io
import json

import pytest

from patmine.cli import run
from tests.streams.support import planted


def printed(capsys, *arguments, status=0):
    assert run(["stream", *map(str, arguments)]) == status
    out, err = capsys.readouterr()
    return [json.loads(line) for line in out.splitlines()], err


def test_a_pipe_gives_a_line_for_each_result(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO('["a","b"]\nnope\n["a"]\n'))
    results, err = printed(capsys, "--min-count", 1, "--every", 2, "--rows", 1)
    assert [result["records"] for result in results] == [2, 3]
    assert results[1] == {"records": 3, "malformed": 1, "rows": 2, "window": 2, "found": 3} | {
        "patterns": [{"pattern": ["a"], "count": 2, "support": 1.0}]
    }
    assert err == "Record 2: 'nope' is not JSON. Plain text needs --separator.\n"


def test_plain_text_without_a_separator_fails_with_few_messages(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a b\n" * 100))
    results, err = printed(capsys, "--min-support", 0.5, status=1)
    assert (results, len(err.splitlines())) == ([], 22)
    assert err.endswith("Set aside 80 records more.\nError: No record could be read.\n")


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ("--min-support 0.5", '"count_high"'),
        ("--min-support 0.5 --separator ; --miner items", '"count_high"'),
        ("--min-support 0.5 --kind closed", '"window": 4'),
        ("--min-support 0.5 --half-life 2", '"weighted_support"'),
        ("--min-support 0.5 --batch-size 2", '"windows": [1, 1]'),
        ("--min-count 2 --size 2 --min-growth 3", '"growth_rate": "Infinity"'),
    ],
)
def test_the_options_choose_the_miner(options, mark, file, capsys):
    results, _ = printed(capsys, file("tea;jam\ntea\negg;ham;tea\nham;egg\n"), *options.split())
    assert mark in json.dumps(results)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_table_gives_fuzzy_rules(suffix, file, capsys):
    frame = planted(2500, 0, 1)
    path = file(frame.write_csv() if suffix == "csv" else frame.write_ndjson(), f"rows.{suffix}")
    (early, late), _ = printed(capsys, path, "--target", "y", "--batch-size", 2000, "--every", 1500)
    assert (early["patterns"], late["trainings"]) == ([], 1)
    best = next(rule for rule in late["patterns"] if rule["class"] == "yes")
    assert [text.split(" (")[0] for text in best["pattern"]] == ["x0 is high", "x1 is low"]


def test_an_option_of_another_miner_is_refused(capsys):
    _, err = printed(capsys, "--miner", "lossy", "--min-support", 0.1, "--size", 5, status=1)
    assert err == "Error: The miner 'lossy' does not take --size.\n"
    assert run(["stream", "--help"]) == 0


def test_a_csv_file_with_a_separator_is_still_understood(file, capsys):
    path = file("order;item\n1;tea\n1;jam\n2;tea\n", "lines.csv")
    (result,), _ = printed(capsys, path, "--min-count", 2, "--separator", ";")
    assert result["patterns"] == [{"pattern": ["tea"], "count": 2, "support": 1.0}]


def test_a_whole_file_takes_the_options_of_its_reader(file, capsys):
    path = file("order,what,cost\n1,tea,2\n1,jam,3\n2,tea,2\n")
    options = [path, "--min-count", 2, "--basket", "order", "--item", "what"]
    (result,), _ = printed(capsys, *options)
    assert result["patterns"] == [{"pattern": ["tea"], "count": 2, "support": 1.0}]
    assert "no use for --price" in printed(capsys, *options, "--price", "cost", status=1)[1]
