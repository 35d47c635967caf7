import gc

import numpy as np
import polars as pl
import pytest

import patmine as pm
from benchmarks.privacy import NEIGHBOURS, overspending, shown_loss
from patmine.cli import run
from patmine.privacy import differential, mine_private_contrasts, mine_private_itemsets
from patmine.privacy.budget import Budget

SURE = 700  # an epsilon at which the noise is next to none
DOMAINS = {"domains": {"plan": ["a", "b"]}, "cuts": {"age": [30, 50]}}
CLASS = {"target": "left", "positive": "yes"}


@pytest.mark.slow
@pytest.mark.parametrize("added", NEIGHBOURS)
def test_neighbours_show_no_breach_and_a_broken_mechanism_does(added):
    assert shown_loss(*NEIGHBOURS[added], runs=300) <= 1
    with overspending(12):
        assert shown_loss(*NEIGHBOURS[added], runs=200) > 1


def test_the_noise_has_the_scale_that_the_budget_allows():
    noise = Budget(1, max_rows=2).noisy(np.zeros(20_000, int), share=0.5, sensitivity=5)
    assert abs(noise).mean() == pytest.approx(2 * 5 / 0.5, rel=0.05)


def test_each_release_of_the_budget_has_the_loss_that_it_is_charged(monkeypatch):
    """Add up what one person moves the inputs of each mechanism by, over that mechanism's scale."""
    calls, released = [], Budget._released

    def spied(self, mechanism, values, share, sensitivity):
        is_choice = "best" in mechanism.__qualname__
        calls.append((values, share, sensitivity * self._max_rows, is_choice))
        size = len(released(self, mechanism, values, share, sensitivity))
        return np.arange(size) if is_choice else np.full(size, 50)

    monkeypatch.setattr(Budget, "_released", spied)
    monkeypatch.setattr(differential, "_FEW_SETS", 21)
    people = [*range(9), *[9] * 5]
    rows = pl.DataFrame({"plan": ["a"] * 14, "age": [40] * 14, "left": ["no"] * 9 + ["yes"] * 5})
    for mine in (
        lambda n: mine_private_itemsets(
            [[*"abcdef"]] * n, items=[*"abcdef"], epsilon=1, top=4, person=people[:n], max_rows=2
        ),
        lambda n: mine_private_contrasts(
            rows[:n], **CLASS, **DOMAINS, epsilon=1, top=4, person=people[:n], max_rows=2
        ),
    ):
        calls.clear()
        mine(9), mine(14)
        assert len(calls) == 6
        assert sum(share for _, share, _, _ in calls[:3]) == pytest.approx(1)
        for (before, _, allowed, is_choice), (after, *_) in zip(calls[:3], calls[3:], strict=True):
            moves = abs(after - before)
            assert 0 < (moves.max() if is_choice else moves.sum()) <= allowed


def test_with_a_large_budget_the_answers_are_the_true_ones(monkeypatch):
    baskets = pm.datasets.groceries()
    true = pm.mine_itemsets(baskets, top=5, max_size=3).to_polars()["pattern", "count"].rows()
    options = {"items": baskets.items.to_list(), "epsilon": SURE, "top": 5}
    assert mine_private_itemsets(baskets, **options).to_polars().rows() == true
    monkeypatch.setattr(differential, "_FEW_SETS", 100)
    assert mine_private_itemsets(baskets, **options).to_polars().rows() == true


def people():
    ages = [20, 35, 45, 60] * 50
    plans = ["a", "a", "b"] * 66 + ["c", None]
    left = ["yes" if 30 <= age < 50 else "no" for age in ages]
    return pl.DataFrame(
        {"age": ages, "plan": plans, "left": left, "who": [i // 4 for i in range(200)]}
    )


def test_contrasts_join_two_cuts_to_an_interval_and_bound_a_person():
    found = mine_private_contrasts(people(), **CLASS, **DOMAINS, epsilon=SURE, top=1)
    assert found.to_text().row(0)[:6] == ("{30 <= age < 50}", "yes", 100, 100, 0, 0.25)
    assert found.rows(0, people())[:3] == [1, 2, 5]
    options = CLASS | DOMAINS | {"epsilon": SURE, "top": 1, "max_rows": 2}
    for table, person in ((people(), "who"), (pm.read_table(people(), id="who"), None)):
        assert mine_private_contrasts(table, **options, person=person)[0]["count"] == 50


def test_no_cell_has_a_say_in_how_another_is_read(file):
    text = people().write_csv(separator=";").replace("35;", "35,5;").replace("yes", "YES")
    for stranger in ("", "unknown;a;no;0\n", "1,000.5;a;no;0\n"):
        found = mine_private_contrasts(
            file(text + stranger), **CLASS, **DOMAINS, epsilon=SURE, top=1
        )
        assert found.to_text().row(0)[:4] == ("{30 <= age < 50}", "yes", 100, 100)


def reachable(start):
    seen, queue = {id(start)}, [start]
    for thing in queue:
        more = (
            [getattr(thing, "base", None)] if hasattr(thing, "dtype") else gc.get_referents(thing)
        )
        for other in more:
            if id(other) not in seen and not isinstance(other, type):
                seen.add(id(other))
                queue.append(other)
    return queue


def test_a_result_holds_nothing_of_the_data(tmp_path):
    baskets = pm.read_baskets({f"id{i}": ["a", "secret"][: 1 + i % 2] for i in range(7919)})
    found = mine_private_itemsets(baskets, items=["a", "b"], epsilon=0.001, top=2)
    found.save(tmp_path / "found.parquet")
    found.save(tmp_path / "found.html")
    loaded = pm.load(tmp_path / "found.parquet")
    assert (repr(loaded), loaded.epsilon) == (repr(found), 0.001)
    assert not any(isinstance(thing, pm.Baskets) for thing in reachable(found))
    page = (tmp_path / "found.html").read_text().partition("<body")[2].partition("<script")[0]
    for text in (repr(vars(found)), found.header(), page):
        assert not any(word in text for word in ("secret", "id1"))
    assert (found.origin.n_rows, found.vocabulary.names.to_list()) == (0, ["a", "b"])
    for ask in (
        lambda: found.n_rows,
        lambda: found.column("support"),
        lambda: found.evaluate(baskets),
    ):
        with pytest.raises(pm.OptionError):
            ask()


def test_private_contrasts_save_and_load(tmp_path):
    found = mine_private_contrasts(people(), **CLASS, **DOMAINS, epsilon=1)
    found.save(tmp_path / "found.parquet")
    assert pm.load(tmp_path / "found.parquet").to_polars().equals(found.to_polars())
    assert found.plot().data


def test_terms_that_come_from_the_data_are_refused():
    with pytest.raises(pm.OptionError, match="chosen by the data"):
        mine_private_itemsets(pm.read_table(people()), items=["plan = a"], epsilon=1)
    with pytest.raises(pm.OptionError, match="give it away"):
        mine_private_itemsets([["a"]], items=pm.read_baskets([["a"]]), epsilon=1)
    with pytest.raises(pm.OptionError, match="Describe each column"):
        mine_private_contrasts(people(), **CLASS, epsilon=1)
    with pytest.raises(pm.OptionError, match="needs a `person=`"):
        mine_private_itemsets([["a"]], items=["a"], epsilon=1, max_rows=2)


def test_the_commands_say_nothing_of_the_data(file, capsys):
    lines = "".join(f"p{i // 5},{i},tea\n" for i in range(355))
    data, items = str(file(f"who,bill,item\n{lines}")), str(file("tea\r\n\r\njam\r\n", "items.txt"))
    line = ["private-itemsets", data, "--basket", "who", "--basket", "bill", "--item", "item"]
    line += ["--epsilon", str(SURE), "--top", "1", "--person", "who", "--max-rows", "2", "--items"]
    assert run([*line, items]) == 0
    out, err = capsys.readouterr()
    assert (out, "355" in err) == ("pattern,count\n{tea},142\n", False)
    assert run([*line, data]) == 1
    line = [
        "private-contrast",
        str(file(people().write_csv())),
        "--target",
        "left",
        "--positive",
        "yes",
    ]
    assert run([*line, "--cuts", "age=30,50", "--domains", "plan=a,b", "--epsilon", str(SURE)]) == 0
    assert "{30 <= age < 50},yes,100" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "stranger", "item"),
    [
        (["kid's", "kid\u2019s"], "kid\u2019s", "kid's"),
        (["7.0", "7.0"], "x", "7"),
        (["7,7.0"] * 2, "x", "7"),
    ],
)
def test_no_basket_has_a_say_in_how_the_others_are_spelt(file, rows, stranger, item):
    for lines in (rows * 50, [*rows * 50, stranger]):
        baskets = pm.read_baskets(
            file("\n".join(lines)), format="ragged", separator=",", header=False
        )
        found = mine_private_itemsets(baskets, items=[item], epsilon=SURE)
        assert found[0]["count"] in (100, 101)


def test_a_public_item_is_spelt_once():
    with pytest.raises(pm.OptionError, match="several ways"):
        mine_private_itemsets([["x"]], items=["1", "1.0", "x"], epsilon=1)


def test_rows_with_blanks_do_not_shift_the_columns(file):
    text = "note,plan,left\n,,yes\n" + ",a,yes\n,b,no\n" * 50 + ",a,\n"
    found = mine_private_contrasts(file(text), **CLASS, domains="plan=a,b", epsilon=SURE, top=1)
    assert found.to_text().row(0)[:4] == ("{plan = a}", "yes", 50, 50)
