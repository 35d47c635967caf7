import json
import os
import signal
import subprocess
import sys
import time

import pytest

import patmine as pm
from patmine.cli import run, warmup
from tests.support import random_baskets

PATMINE = [sys.executable, "-m", "patmine"]


@pytest.fixture
def patmine(capsys, file, monkeypatch):
    monkeypatch.chdir(file("Bill,What\n1,tea\n1,jam\n2,tea\n3,egg\n", "shop.csv").parent)

    def call(line):
        status = run(line.replace("SHOP", "shop.csv --basket bill --item what").split())
        return status, *capsys.readouterr()

    return call


def test_the_default_rules_and_their_suggestions(patmine, file):
    file("=tea,jam\n" * 30 + "egg,ham,oil\n" * 30, "many.csv")
    file("jam,nut\nham,egg\nnut\n", "new.csv")
    assert "4 productive rules" in patmine("rules many.csv -o rules.parquet")[2]
    patmine("rules many.csv --no-diverse --alpha none -o rules.parquet")
    lines = patmine("recommend rules.parquet new.csv --top 1")[1].splitlines()
    assert [line.split(",")[:3] for line in lines[1:]] == [
        ["0", "1", '"""=tea"""'],
        ["1", "1", "oil"],
    ]


def test_levels_bases_and_means(patmine, file):
    file("item,group\ntea,drink\njam,food\negg,food\n", "groups.csv")
    levels = "SHOP --taxonomy groups.csv --min-counts 1=2;2=1 --levels same"
    assert "{food},2" in patmine(f"multilevel {levels}")[1]
    assert "{jam},{tea}" in patmine(f"rules {levels} --tolerance 0.1")[1]
    assert "would be lost" in patmine(f"rules {levels} -o groups.csv")[2]
    assert "{jam},{tea}" in patmine("rules SHOP --min-count 1 --kind duquenne-guigues")[1]
    file("job,pay\n" + "".join(f"cook,{20 + i}\nvet,{50 + i}\n" for i in range(4)), "pay.csv")
    assert "{job = vet},higher,4,51.5" in patmine("means pay.csv --target pay --min-count 2")[1]


def test_a_pipe_gets_plain_data_and_the_messages_go_elsewhere(patmine):
    status, out, err = patmine("rules SHOP --min-count 1 --min-confidence 0.6")
    assert status == 0
    assert out.splitlines() == [
        "antecedent,consequent,count,support,confidence,lift",
        f"{{jam}},{{tea}},1,{1 / 3},1.0,1.5",
    ]
    assert "3 baskets, 3 items" in err
    assert "1 rule from 3 baskets" in err


def test_a_terminal_gets_a_table_of_the_best(patmine, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = patmine("itemsets SHOP --min-support 0.3 --rows 2")[1].splitlines()
    assert lines[0] == "4 frequent itemsets from 3 baskets (min_count=1)"
    assert lines[2:3] + lines[4:] == [
        "pattern  count  support",
        "{tea}        2   0.6667",
        "{egg}        1   0.3333",
        "... and 2 more",
    ]


def test_the_miners_keywords_are_options(patmine):
    line = "itemsets SHOP --min-count 1 --kind closed --only tea --only jam --min-size 2 --to jsonl"
    assert json.loads(patmine(line)[1])["pattern"] == ["jam", "tea"]
    assert patmine("itemsets SHOP --min-count 1 --count --max-memory 1GB --threads 1")[1] == "4\n"
    assert patmine("itemsets SHOP --min-count 1 --rows 1")[1].count("\n") == 2
    assert "max_consequent=None" in patmine("rules SHOP --min-count 1 --max-consequent None")[2]


def test_a_count_of_thousands_of_digits(patmine, file):
    file(" ".join(map(str, range(20_000))), "long.dat")
    out = patmine("itemsets long.dat --min-count 1 --count")[1].strip()
    assert (len(out), int(out[-20:])) == (6021, (2**20_000 - 1) % 10**20)


def test_save_show_and_convert(patmine, tmp_path):
    assert patmine("rules SHOP --min-count 1 -o rules.parquet")[:2] == (0, "")
    assert patmine("show rules.parquet")[1] == patmine("rules SHOP --min-count 1")[1]
    assert "inf" in patmine("show rules.parquet --by conviction --to table --rows 1")[1]
    patmine("show rules.parquet -o rules.jsonl")
    assert len((tmp_path / "rules.jsonl").read_text().splitlines()) == 2


def test_sample_and_profile(patmine, file):
    file(patmine("sample")[1], "sample.csv")
    out = patmine("profile sample.csv")[1]
    assert "5,000 baskets, 60 items" in out
    assert "Thresholds worth trying" in out
    assert len(patmine("sample T5I2D70")[1].splitlines()) == 70


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rules SHOP --min-support 5", "use --min-count"),
        ("rules SHOP --min-count x", "--min-count"),
        ("rules SHOP --min-cuont 1", "--min-count"),
        ("rules SHOP --min-count 1 --max-consequent x", "--max-consequent"),
        ("rules none.csv --min-count 1", "Cannot read 'none.csv'"),
        ("rules SHOP --min-count 1 -o shop.csv", "would be lost"),
        ("rules SHOP --min-count 1 -o rules.xls", ".parquet"),
        ("itemsets SHOP --min-count 1 --count -o a.csv", "--count"),
        ("show shop.csv", "not Parquet"),
        ("mine", "itemsets"),
    ],
)
def test_an_error_is_one_message(patmine, line, message):
    status, out, err = patmine(line)
    assert (status > 0, out, err.count("Error:")) == (True, "", 1)
    assert message in err


@pytest.mark.parametrize("command", ["itemsets", "rules", "profile"])
def test_help_has_the_readers_options(patmine, command):
    assert "--item-separator" in patmine(f"{command} --help")[1]


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-Ximporttime", *PATMINE[1:], "--help"], capture_output=True
    )
    assert b"itemsets" in done.stdout
    assert not {b"numba", b"numpy", b"polars"} & set(done.stderr.split())


@pytest.mark.slow
def test_standard_input_and_the_hash_seed():
    outputs = {
        subprocess.check_output(
            [*PATMINE, "rules", "-", "--min-count", "1"],
            input=b"tea,jam\negg,tea,jam\n",
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    }
    assert [output.count(b"\n") for output in outputs] == [10]


@pytest.fixture
def endless(file):
    rows = random_baskets(3000, 200, 0.5)
    pm.mine_itemsets(rows[:2], min_count=2, kind="closed")
    path = file("\n".join(" ".join(map(str, row)) for row in rows), "dense.dat")
    return [*PATMINE, "itemsets", path, "--min-count", "9", "--kind", "closed"]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_file(endless, stop, tmp_path):
    with subprocess.Popen(
        [*endless, "-o", tmp_path / "a.parquet"], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(".*")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.communicate(timeout=60)[1].endswith(b"Stopped.\n")
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["dense.dat"]


@pytest.mark.slow
def test_a_closed_pipe_ends_the_run_quietly(endless):
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"pattern,count,support\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@pytest.mark.parametrize(
    ("options", "patterns"),
    [
        ("", ["{jam, tea}"]),
        ("--top 1 --by -size", ["{egg}"]),
        ("--top none --where count>1", ["{tea}"]),
        ("--skyline count --skyline size", ["{tea}", "{jam, tea}"]),
        ("--skyline count,-size", ["{tea}"]),
        ("--top 1 --by avg(price) --attributes prices.csv", ["{jam}"]),
    ],
)
def test_questions(options, patterns, patmine, file):
    file("item,price\ntea,1\njam,3\negg,2\n", "prices.csv")
    status, out, _ = patmine(f"itemsets SHOP {options} --to tsv")
    assert (status, [line.split("\t")[0] for line in out.splitlines()[1:]]) == (0, patterns)


def test_a_bad_expression_is_shown_under_its_option(patmine):
    status, _, err = patmine("itemsets SHOP --where size>>2")
    assert status == 1
    assert "In --where, at character 6" in err
    assert err.endswith("    size>>2\n         ^\n")


def test_the_output_may_not_replace_the_attributes(patmine, file):
    prices = file("item,price\ntea,1\njam,3\negg,2\n", "prices.csv")
    before = prices.read_text()
    status, _, err = patmine("itemsets SHOP --by sum(price) --attributes prices.csv -o prices.csv")
    assert (status, prices.read_text()) == (1, before)
    assert "would be lost" in err


@pytest.fixture
def people(file):
    return file("name,age,job\nAl,25,cook\nBo,35,cook\nCy,38,cook\nDi,-1,pilot\n", "people.csv")


def test_the_options_of_a_table_mine_it_as_conditions(patmine, people):
    options = "--id name --cuts age=30,40 --missing-values -1 --min-count 2"
    status, out, _ = patmine(f"rules people.csv {options} --min-confidence 1")
    assert status == 0
    assert out.splitlines()[1].startswith("{30 <= age < 40},{job = cook},2,")
    assert patmine("itemsets people.csv --format table --min-count 3 --count")[1] == "1\n"
    assert "--format table" in patmine("itemsets people.csv")[2]
    assert "--item is for baskets" in patmine("itemsets people.csv --item job --bins 3")[2]


def test_the_profile_of_a_table_needs_no_option_even_in_a_pipe(patmine, people, monkeypatch):
    status, out, err = patmine("profile people.csv")
    assert (status, out.splitlines()[0]) == (0, "4 rows, 3 columns, 12 conditions")
    assert "Read this as a table" in err
    with people.open() as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert patmine("profile -")[1] == out


@pytest.mark.slow
def test_warmup_compiles_every_family(patmine):
    status, _, err = patmine("warmup")
    assert (status, err.count("ready after")) == (0, len(warmup.FAMILIES))
    assert "Did you mean 'graphs'" in patmine("warmup graph")[2]
