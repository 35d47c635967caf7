import math

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine.cli import run
from patmine.privacy import (
    add_noise,
    estimate_counts,
    mine_perturbed,
    perturb,
    perturbation,
    randomize,
)

BASKETS = [["a", "b", "c"]] * 300 + [["a"]] * 500 + [[]] * 1000 + [["b", "own"]] * 200
TABLE = pl.DataFrame(
    {"sex": ["F"] * 1500 + ["M"] * 500, "age": [25, 40] * 1000, "name": range(2000)}
)
PUBLIC = {"domains": "sex=F,M,X", "cuts": "age=30,50"}


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    random = np.random.default_rng(0)
    monkeypatch.setattr(perturbation, "uniforms", lambda *shape: random.random(shape))
    monkeypatch.setattr(perturbation, "random_order", random.permutation)


@pytest.mark.parametrize(
    ("release", "counts"),
    [
        (
            lambda: randomize(BASKETS, items=[*"abcd"], truth=0.75),
            {"a": 800, "a, b": 300, "a, b, c": 300, "c, d": 0},
        ),
        (
            lambda: perturb(TABLE, epsilon=2, **PUBLIC),
            {"sex = F": 1500, "sex = M, 30 <= age < 50": 250, "age >= 50": 0},
        ),
    ],
)
def test_estimates_are_unbiased_and_know_their_error(release, counts):
    runs = [estimate_counts(release(), [*counts]) for _ in range(150)]
    estimates, errors = (
        np.array([own.column(n) for own in runs]) for n in ("estimate", "standard_error")
    )
    assert (
        abs(estimates.mean(0) - [*counts.values()]) < 3.5 * estimates.std(0) / math.sqrt(len(runs))
    ).all()
    assert errors.mean(0) == pytest.approx(estimates.std(0), rel=0.2)


def test_the_chances_are_those_of_the_promise():
    flipped = randomize([["a"]] * 50_000, items=["a", "b"], truth=0.8)
    assert flipped.to_polars().mean().row(0) == pytest.approx((0.8, 0.2), abs=0.01)
    assert flipped.figures["epsilon"] == pytest.approx(2 * math.log(4))
    released = perturb(
        pl.concat([TABLE[:1]] * 1000).select(pl.all().repeat_by(90).explode(empty_as_null=False)),
        epsilon=1,
        **PUBLIC,
    )
    own, *others = released.to_polars().group_by(pl.all()).len()["len"].sort(descending=True)
    assert (released.to_polars().columns, len(others)) == (["sex", "age"], 8)
    assert own / np.array(others) == pytest.approx([math.e] * 8, rel=0.05)


def test_the_system_decides(monkeypatch):
    monkeypatch.undo()
    one, other = (randomize(BASKETS, items=["a"]).to_polars() for _ in range(2))
    assert not one.equals(other)


def test_mining_finds_the_frequent_sets_and_saves_them(tmp_path):
    found = mine_perturbed(randomize(BASKETS, items=[*"abcd"]), min_support=0.1)
    assert set(found.to_text()["pattern"]) == {
        "{a}",
        "{b}",
        "{c}",
        "{a, b}",
        "{a, c}",
        "{b, c}",
        "{a, b, c}",
    }
    assert not found.complete
    assert found.evaluate(BASKETS)[0]["count"] == 800
    found.save(tmp_path / "found.parquet")
    assert pm.load(tmp_path / "found.parquet").to_polars().equals(found.to_polars())


def test_the_commands_go_from_file_to_file(file, tmp_path, capsys):
    out = str(tmp_path / "out.csv")
    baskets, items = file("1 2\n" * 600 + "3\n" * 400, "b.dat"), file("1\n2\n3\n4\n", "items.txt")
    assert (
        run(["randomize", str(baskets), "--items", str(items), "--truth", "0.95", "-o", out]) == 0
    )
    assert run(["estimate", out, "--truth", "0.95", "--min-support", "0.5"]) == 0
    printed, said = capsys.readouterr()
    assert ('"{1, 2}"' in printed, "3 estimated itemsets from 1,000 baskets" in said) == (
        True,
        True,
    )
    public = ["--epsilon", "5", "--domains", PUBLIC["domains"], "--cuts", PUBLIC["cuts"]]
    assert run(["perturb", str(file(TABLE.write_csv())), *public, "-o", out]) == 0
    assert run(["estimate", out, *public, "--min-support", "0.3"]) == 0
    assert "{30 <= age < 50, sex = F}" in capsys.readouterr().out
    assert run(["add-noise", str(file(TABLE.write_csv())), "--columns", "age", "--id", "name"]) == 0
    assert capsys.readouterr().out.startswith("sex,age\n")


@pytest.mark.parametrize(("correlated", "correlation"), [(False, 0.4), (True, 0.8)])
def test_noise_has_its_scale_and_may_keep_correlations(correlated, correlation):
    x, y = np.random.default_rng(1).multivariate_normal([5, 0], [[1, 8], [8, 100]], 20_000).T
    noisy = add_noise(
        {"x": x, "y": y}, columns=["x", "y"], scale=1, correlated=correlated
    ).to_polars()
    assert noisy.var().row(0) == pytest.approx((2, 200), rel=0.05)
    assert noisy["x"].mean() == pytest.approx(5, abs=0.05)
    assert noisy.select(pl.corr("x", "y")).item() == pytest.approx(correlation, abs=0.03)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: randomize(BASKETS, items=["a"], truth=1), "below 1"),
        (lambda: perturb(TABLE, epsilon=1, domains="sex=F"), "'M', which its domain"),
        (lambda: perturb(TABLE, epsilon=100, **PUBLIC), "every row would be kept"),
        (lambda: perturb(TABLE, epsilon=1, cuts="age=young"), "list of numbers"),
        (lambda: add_noise(TABLE, columns="sex"), "does not hold numbers"),
        (lambda: mine_perturbed(BASKETS, min_count=1), "how the data was perturbed"),
    ],
)
def test_bad_options(call, words):
    with pytest.raises(pm.PatmineError, match=words):
        call()
