from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.cli import run
from patmine.privacy import anonymize, measure_anonymity
from tests.oracles import privacy as oracle

ROWS = st.lists(
    st.tuples(
        st.sampled_from([None, 1, 2, 5, 9]),
        st.sampled_from("xyz"),
        st.sampled_from([None, 0, 1, 3, 7]),
    ),
    min_size=1,
    max_size=30,
).filter(lambda rows: any(row[2] is not None for row in rows))


def frame_of(rows, is_ordered):
    frame = pl.DataFrame(rows, {"n": pl.Int64, "c": pl.String, "s": pl.Int64}, orient="row")
    return frame if is_ordered else frame.with_columns(s="v" + pl.col("s").cast(pl.String))


def measured(frame, is_ordered, l):
    return oracle.anonymity(frame["n", "c"].rows(), frame["s"].to_list(), is_ordered, l)


@settings(max_examples=100)
@given(ROWS, st.booleans(), st.integers(1, 3))
def test_the_measures_are_those_of_the_definitions(rows, is_ordered, l):
    frame = frame_of(rows, is_ordered)
    found = measure_anonymity(frame, quasi_identifiers=["n", "c"], sensitive="s", l=l)
    assert (found.k, found.l, found.entropy_l, found.c, found.t) == pytest.approx(
        measured(frame, is_ordered, l), abs=1e-9
    )


@settings(max_examples=100)
@given(
    ROWS,
    st.booleans(),
    st.integers(1, 4),
    st.sampled_from(
        [
            {},
            {"l": 2},
            {"l": 2, "diversity": "entropy"},
            {"l": 2, "diversity": "recursive", "c": 2},
            {"t": 0.2},
        ]
    ),
)
def test_an_anonymized_table_meets_what_was_asked_and_stays_true(rows, is_ordered, k, levels):
    def meets(frame):
        own_k, l, entropy, c, t = measured(frame, is_ordered, 2)
        diversity = {
            "entropy": entropy > 2 - 1e-9,
            "recursive": c < 2,
            None: l >= levels.get("l", 0),
        }
        return own_k >= k and diversity[levels.get("diversity")] and t <= levels.get("t", 1) + 1e-9

    frame = frame_of(rows, is_ordered)
    options = {"quasi_identifiers": ["n", "c"], "sensitive": "s", "k": k, "shuffle": False} | levels
    if not meets(frame.with_columns(n=0, c=0)):
        with pytest.raises(pm.InputError, match="Even as one class"):
            anonymize(frame, **options)
        assume(False)
    released = anonymize(frame, **options).to_polars()
    assert meets(released)
    assert released["s"].equals(frame["s"])
    for (n, c, _), (span, values, _) in zip(rows, released.rows(), strict=True):
        assert c in values
        if n is None:
            assert span is None or span.endswith("or missing")
        else:
            ends = [int(end) for end in span.removesuffix(" or missing").strip("[]").split(",")]
            assert ends[0] <= n <= ends[-1]


def test_the_loss_and_the_spelling_of_classes():
    rows = {"born": [date(2000, 1, day) for day in (1, 2, 10, 11)], "town": ["a, b", "c", "d", "d"]}
    release = anonymize(rows, quasi_identifiers=["born", "town"], k=2, shuffle=False)
    assert release.to_polars().rows()[1:3] == [
        ("[2000-01-01, 2000-01-02]", '{"a, b", c}'),
        ("[2000-01-10, 2000-01-11]", "d"),
    ]
    assert release.figures["information_loss"] == pytest.approx((0.1 + 0.5 + 0.1 + 0) / 4)
    assert release.figures["discernibility"] == 8


def test_identifiers_are_left_out_and_rows_are_shuffled():
    rows = {"no": range(200), "name": [f"n{i}" for i in range(200)], "age": np.arange(200) // 4}
    release = anonymize(rows | {"order": range(200)}, quasi_identifiers="age")
    assert release.to_polars().columns == ["age", "order"]
    assert (
        release.to_polars()["order"].to_list()
        != [*range(200)]
        == sorted(release.to_polars()["order"])
    )
    assert "'no' and 'name'" in repr(release)
    assert "name" in anonymize(rows, quasi_identifiers="age", keep="name").to_polars().columns


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"l": 2}, "Name it"),
        ({"sensitive": "AGE"}, "sensitive too"),
        ({"sensitive": "s", "l": 2, "c": 2}, "recursive"),
        ({"sensitive": "ss"}, "no column"),
        ({"k": 0}, "from 1 up"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(pm.PatmineError, match=words):
        anonymize({"age": [1, 2], "s": ["a", "b"]}, quasi_identifiers="age", **options)


def test_the_commands_write_a_file_that_measures_as_promised(file, tmp_path, capsys):
    lines = "".join(
        f"{age // 2};{['=flu', '-1', 'a;@b'][age % 3]!r}\n".replace("'", '"') for age in range(90)
    )
    source, roles = (
        str(file(f"age;illness\n{lines}")),
        ["--quasi-identifiers", "age", "--sensitive", "illness"],
    )
    assert (
        run(["anonymize", source, *roles, "--k", "2", "--l", "3", "-o", str(tmp_path / "out.csv")])
        == 0
    )
    assert run(["anonymity", str(tmp_path / "out.csv"), *roles]) == 0
    out, err = capsys.readouterr()
    assert f"It has {out}" in err
    assert "l = 3 " in out
    assert set(pl.read_csv(tmp_path / "out.csv")["illness"]) == {"'=flu", "-1", "a;'@b"}
    assert run(["anonymize", source, *roles, "-o", source]) == 1


def test_a_class_of_blanks_is_neither_diverse_nor_close():
    rows = {"age": [20, 21, 50, 51], "illness": [None, None, "flu", "gout"]}
    roles = {"quasi_identifiers": "age", "sensitive": "illness"}
    for level in ({"l": 2}, {"t": 0.5}):
        assert anonymize(rows, **roles, k=2, **level).figures["classes"] == 1
    figures = anonymize(rows, **roles, k=2).figures
    assert (figures["l"], figures["t"]) == (0, 1)


def test_a_short_table_loses_its_names_too_and_says_what_is_not_protected():
    rows = {"name": ["Ann", "Bo", "Cy", "Di"], "age": [20, 21, 50, 51], "phone": [71, 72, 73, 74]}
    release = anonymize(rows, quasi_identifiers="age", k=2)
    assert release.to_polars().columns == ["age", "phone"]
    assert "Not protected: 'phone'." in release.header()
