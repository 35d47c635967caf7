import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.cli import run
from patmine.text.clones import pairs, source
from patmine.viz.sentences import sentences_of
from tests.oracles import clones as oracle

SHAPES = [("{} = {}", 3), ("{}({})", 4), ("del {}, {}", 4), ("{} += {} * 2", 6)]
DEFINITION = "def {}({}):", 6
STATEMENTS = st.tuples(st.sampled_from([*SHAPES * 3, DEFINITION]), *[st.sampled_from("abc")] * 2)
OLD = """\
def total(prices, rate):
    amount = 0
    for price in prices:
        amount += price * rate
    if amount > 100:
        print("large", amount)
    return round(amount, 2)
"""
NEW = OLD.replace("amount", "weight").replace("round(weight", "round(amount")
LANGUAGES = {
    "c": "int f(int *@, int n) {\n  for (int i = 0; i < n; i++) {\n    @[i].a = @[i].b + 1;\n"
    "    @[i].c = 0; /* a\n comment */\n    use(#[i]);\n  }\n}\n",
    "js": "each(function (n) {\n  let @ = make(n, 1)\n  @.push(n + 1)\n  @.sort(by(n) || 2)\n"
    "  n++\n  use(#[0], n)\n})\n",
    "go": "func f(n int) {\n\t@ := make(n, 1)\n\t@.Push(n + 1)\n\t@.Sort(by(n), 2)\n"
    "\tn++\n\tuse(#[0], n)\n}\n",
    "rb": "def f(n)\n  @ = make(n, 1)\n  @.push(n + 1)\n  @.sort(by(n), 2)\n"
    "  n += 1\n  use(#[0], n)\nend\n",
    "lisp": "(defun f (@ n)\n  (push (+ n 1) @)\n  (push (* n n) @)\n  (sort @ (by n))\n"
    "  (incf n)\n  (use (aref # 0) n))\n",
}


@st.composite
def programs(draw):
    """Files that are made of one block, with statements put in, and of others."""
    block, files = draw(st.lists(STATEMENTS, min_size=2, max_size=9)), []
    for _ in range(draw(st.integers(1, 3))):
        lines = block * draw(st.integers(1, 2))
        for place, width in draw(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 1)))):
            lines[place : place + width] = [draw(STATEMENTS)]
        files.append(lines)
    return files


@given(programs(), st.integers(1, 20), st.integers(0, 3), st.sampled_from([0, 0.2, 0.6]))
@settings(max_examples=100)
def test_clones_match_the_oracle(files, min_tokens, max_skips, max_conflict):
    code, places, scope, texts = [], {}, 0, {}
    for number, lines in enumerate(files):
        texts[f"{number}.py"] = "\n".join(shape.format(*names) for (shape, _), *names in lines)
        for line, (shape, *names) in enumerate(lines, 1):
            scope += line == 1 or shape == DEFINITION
            places[f"{number}.py:{line}"] = len(code)
            code.append((number, scope, *shape, names))
    limits = {"min_tokens": min_tokens, "max_skips": max_skips, "max_conflict": max_conflict}
    blocks, reports = oracle.clones(code, **limits, max_unchanged=0.5)
    read, query = pm.read_code(texts), limits | {"max_unchanged": 0.5, "top": None}

    def span(place):
        first, last = place.split("-")
        return places[first], places[f"{first.split(':')[0]}:{last}"]

    found = pm.find_clones(read, **query)
    assert sorted((row["tokens"], [*map(span, row["pattern"])]) for row in found) == blocks
    ours = {
        (places[place], row["name"], row["count"], row["unchanged"])
        for row in pm.find_clones(read, kind="renames", **query)
        for place in row["pattern"]
    }
    # Of the reports on one use of a name, only the most suspect is kept.
    assert ours <= reports
    assert {report[:2] for report in ours} == {report[:2] for report in reports}


def test_a_missed_rename_is_found_either_way_and_past_a_new_statement():
    edited = "# Copied.\n" + NEW.replace("    if ", "    log()\n    if ")
    for name in "a.py", "z.py":
        (row,) = pm.find_clones({"m.py": OLD, name: edited}, kind="renames")
        assert row["pattern"] == [f"{name}:9"]
        assert (row["name"], row["new_name"], row["original"]) == ("amount", "weight", "m.py:1-7")
        assert (row["count"], row["unchanged_ratio"]) == (5, 0.2)


@pytest.mark.parametrize("copy", [OLD, OLD.replace("amount", "weight")])
def test_a_name_that_always_or_never_changes_is_not_reported(copy):
    assert len(pm.find_clones({"a.py": OLD, "b.py": copy})) == 1
    found = pm.find_clones({"a.py": OLD, "b.py": copy}, kind="renames")
    assert "but not everywhere" in repr(found)


def test_a_fault_outranks_a_lower_ratio_among_repeated_statements():
    checks = "check(f(1))\n" * 9
    files = {"a.py": OLD, "b.py": NEW, "c.py": checks, "d.py": checks.replace("check", "deny", 8)}
    found = pm.find_clones(files, kind="renames")
    assert (found[0]["name"], found.sort("unchanged_ratio")[0]["name"]) == ("amount", "check")


def test_members_and_keywords_are_not_the_variables_that_they_are_named_like():
    text = "def f(@):\n    @.size += g(@, 1)\n    h(@, size=@ + 2)\n    return [@, @ * 3]\n"
    files = {"a.py": text.replace("@", "size"), "b.py": text.replace("@", "n")}
    assert (len(pm.find_clones(files)), len(pm.find_clones(files, kind="renames"))) == (1, 0)


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_other_languages(suffix):
    old = LANGUAGES[suffix].replace("@", "old").replace("#", "old")
    new = LANGUAGES[suffix].replace("@", "fresh").replace("#", "old")
    (row,) = pm.find_clones({f"a.{suffix}": old, f"b.{suffix}": new}, kind="renames")
    assert (row["pattern"], row["name"], row["new_name"]) == ([f"b.{suffix}:6"], "old", "fresh")


def test_layout_and_literals_do_not_matter():
    text = LANGUAGES["c"].replace("@", "x").replace("#", "x")
    other = text.replace(" {", "\n{").replace("+ 1", '+\n"one"').replace("; i++", ";\n i++")
    (same,), (found,) = (pm.find_clones({"a.c": text, "b.c": b}) for b in (text, other))
    assert found["tokens"] == same["tokens"]


def test_imports_and_tables_of_constants_are_not_copies():
    text = "import a.b\n" * 30 + f"TABLE = {dict(enumerate('x' * 40))}\n"
    assert not len(pm.find_clones({"a.py": text, "b.py": text}))


def test_a_cut_in_the_partners_is_told_and_pauses_change_nothing():
    files = {f"{number}.py": OLD for number in range(9)}
    found = pm.find_clones(files, partners=2)
    assert found[0]["count"] == 9
    assert "partners=2" in found.header().split("\n")[-1]
    many = pm.read_code({f"{number}.py": OLD for number in range(800)})
    assert pairs._COPIES_A_STEP < 2 * 100 * 700
    assert [row["count"] for row in pm.find_clones(many)] == [800]


def test_files_as_people_keep_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ".git", "old", "src":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.py").write_text(OLD)
    (tmp_path / "B.PY").write_bytes(f"# é\n{NEW}".replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "c.py").write_bytes(b"\0\x81\0")
    (tmp_path / "notes.md").write_text(OLD)
    (tmp_path / "z.py").symlink_to("src/a.py")
    code = pm.read_code(".", exclude="old/")
    assert code.paths.to_list() == ["B.PY", "src/a.py"]
    assert "'c.py'" in code.notes[0]
    assert pm.find_clones(code, kind="renames").rows(0) == ["B.PY:8"]


@pytest.mark.slow
def test_other_processes_lex_alike(monkeypatch):
    files = {"a.py": OLD, "b.py": NEW + "é = 1", "c.py": ""}
    here = pm.find_clones(files, kind="renames").to_polars()
    monkeypatch.setattr(source, "_CHARACTERS_A_PROCESS", 150)
    monkeypatch.setattr("patmine.text.clones.lexing.lex", None)
    assert pm.find_clones(files, kind="renames", threads=2).to_polars().equals(here)


@pytest.mark.parametrize("kind", ["copies", "renames"])
@pytest.mark.parametrize("copy", [NEW, ""])
def test_results_are_saved_drawn_and_reported(kind, copy, tmp_path):
    found = pm.find_clones({"a.py": OLD, "<b>.py": copy}, kind=kind)
    found.save(tmp_path / "found.parquet")
    assert pm.load(tmp_path / "found.parquet").to_polars().equals(found.to_polars())
    assert all("<b>.py" not in found.plot(view).to_json() for view in found.views)
    assert all("<b>.py:" in sentence for sentence in sentences_of(found))
    found.report(tmp_path / "found.html")
    assert "prices" not in (tmp_path / "found.html").read_text().split("<script>")[0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("nowhere", {}, "no file or folder"),
        ({"a.txt": OLD}, {}, "no source file"),
        ({"a.py": OLD}, {"language": "pyton"}, "'python'"),
        ({"a.py": OLD}, {"language": "c"}, "of that `language=`"),
        ({"a.py": 7}, {}, "must be text"),
        ({"a.py": OLD}, {"max_skips": 9}, "at most 4"),
    ],
)
def test_errors(data, options, message):
    with pytest.raises(pm.PatmineError, match=message):
        pm.find_clones(data, **options)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text(OLD)
    (tmp_path / "b.py").write_text(NEW)
    assert run(["clones", ".", "--kind", "renames", "--language", "python", "--to", "table"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["b.py:7", "amount", "weight"]
    assert run(["clones", "a.py", "b.py", "--top", "all"]) == 0
    assert "{a.py:1-7, b.py:1-7}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("suffix", "line", "language"),
    [
        ("pl", "my $@ = $n; # it's\n", None),
        ("pm", "$@ += 1; # it's\n", None),
        ("r", "@ <- f(n) # it's\n", None),
        ("r", "@ <- 1 # it's\n", "r"),
    ],
)
def test_a_shared_suffix_is_of_its_usual_language(suffix, line, language):
    old, new = line.replace("@", "old"), line.replace("@", "new")
    files = {f"a.{suffix}": old * 4, f"b.{suffix}": new * 3 + old.replace("it's", "a b")}
    found = pm.find_clones(files, kind="renames", min_tokens=12, language=language)
    assert [row["pattern"] for row in found] == [[f"b.{suffix}:4"]]
