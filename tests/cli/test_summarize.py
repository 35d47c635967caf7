import patmine as pm
from patmine.cli import run
from tests.support import T7, letters


def test_baskets_are_summarized_and_saved(file, tmp_path, capsys):
    path = str(file("".join(" ".join(basket) + "\n" for basket in letters(T7)), "t7.dat"))
    assert run(["summarize", path, "--to", "table"]) == 0
    assert "32.2 + 32.9 bits, which is 61.8%" in capsys.readouterr().out
    saved = str(tmp_path / "tiles.parquet")
    assert run(["summarize", path, "--method", "tiling", "--top", "2", "-o", saved]) == 0
    assert pm.load(saved).column("new_cells").tolist() == [16, 6]
    assert run(["summarize", path, "--kind", "closed"]) == 1
    assert "--method krimp" in capsys.readouterr().err


def test_a_table_needs_no_options(file, capsys):
    path = file(pm.datasets.customers().frame.head(300).write_csv())
    assert run(["summarize", str(path), "--top", "3"]) == 0
    header, first, *_ = capsys.readouterr().out.splitlines()
    assert header == "pattern,count,support,usage,bits,bits_saved"
    assert " = " in first


def test_an_event_log_gives_serial_patterns(file, capsys):
    steps = [(user, t, e) for user in range(30) for t, e in enumerate(["view", "cart", "pay"])]
    path = file("user,t,what\n" + "".join(f"{user},{t},{e}\n" for user, t, e in steps))
    assert (
        run(["summarize", str(path), "--sequence", "user", "--time", "t", "--event", "what"]) == 0
    )
    assert capsys.readouterr().out.splitlines()[1].startswith("view → cart → pay,30,1.0,30,0,")
