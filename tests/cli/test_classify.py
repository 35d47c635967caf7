import pytest

from patmine.cli import run

LINES = [
    "who,plan,age,left,stayed",
    *(f"{i},{'abac'[i % 4]},{20 + i % 7},{['yes', 'no'][i % 2]},{i % 2}" for i in range(30)),
]


@pytest.fixture
def patmine(capsys, file):
    def call(line, lines=LINES):
        status = run(["classify", str(file("\n".join(lines))), *line.split()])
        return status, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    "line", ["--max-patterns 2", "--classifier caep --cuts width", "--classifier cba"]
)
def test_the_scores_the_baseline_and_the_patterns(patmine, line):
    status, out, err = patmine(f"--target LEFT --id who --folds 3 {line}", [*LINES, "30,a,20,,0"])
    assert status == 0, err
    assert "Set aside 1 row with no target" in err
    words = [line.split() for line in out.splitlines()]
    assert ["AUC", "1.0000", "0.5000"] in words
    assert ["recall", "of", "yes", "1.0000", "0.0000"] in words
    assert "{plan = a}" in out
    assert "{left" not in out
    assert "{stayed" not in out
    assert "Left out 'stayed'" in err


def test_the_rows_of_one_id_are_held_back_together(patmine):
    lines = ["who,pet,left", *(f"{i // 4},pet{i // 4},{i // 4 % 2}" for i in range(48))]
    leaky, sound = (
        patmine(f"--target left --classifier jep {o} who", lines)[1] for o in ("--ignore", "--id")
    )
    assert [out.split("AUC")[1].split()[0] for out in (leaky, sound)] == ["1.0000", "0.5000"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--target age", "each of the --folds needs one"),
        ("--target left --classifier deeps --trees 5", "--classifier deeps takes no --trees"),
        ("--target lft", "Did you mean 'left'"),
    ],
)
def test_errors(line, message, patmine):
    status, _, err = patmine(line)
    assert (status, message in err) == (1, True)
