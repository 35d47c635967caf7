import gzip
import io
import json
import zipfile
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import patmine as pm
from patmine import streams
from patmine.streams import IncrementalItemsets, Lines, Records, follow, records, sources
from tests.streams.support import MINERS, outcome, records_for
from tests.support import letters, spelt

STORED = Path(__file__).parent / "stored"


def whole(miner, source, **options):
    return [*follow(miner, source, **options)][-1]


def counter():
    return IncrementalItemsets(min_count=1, max_size=1)


@pytest.mark.parametrize("name", MINERS)
def test_neither_batches_nor_restarts_change_the_result(name, tmp_path):
    given, state = records_for(name), tmp_path / "state"
    unbroken = whole(MINERS[name](), given)
    assert len(unbroken.result()) > 0
    for stop in (0, 1, 130, 131, 290, 400):
        miner = whole(MINERS[name](), given[:stop], state=state, every=37)
        miner.result()
    assert outcome(miner) == outcome(streams.load(state)) == outcome(unbroken)


@pytest.mark.parametrize("name", MINERS)
def test_the_states_of_format_1_open_and_go_on(name):
    miner = streams.load(STORED / f"{name}-v1.state")
    expected = json.loads((STORED / "results-v1.json").read_text())[name]
    assert miner.result().to_text().select("pattern", "count").rows() == [*map(tuple, expected)]
    miner = whole(miner, records_for(name))
    assert (miner.n_rows, miner.offsets) == (400, {"input": {"records": 400}})
    if name not in ("fepds", "ce3p-mds"):
        assert outcome(miner) == outcome(whole(MINERS[name](), records_for(name)))


def test_a_damaged_or_later_state_is_refused(tmp_path):
    content, path = (STORED / "exact-v1.state").read_bytes(), tmp_path / "state"
    flipped = content[:700] + bytes([content[700] ^ 1]) + content[701:]
    for damaged in (b"", content[:-30], flipped, b"tea,jam\n"):
        path.write_bytes(damaged)
        with pytest.raises(pm.InputError, match="damaged"):
            follow(MINERS["exact"](), [], state=path)
        assert path.read_bytes() == damaged
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("patmine-stream.json", '{"version": 2}')
    with pytest.raises(pm.InputError, match="later patmine"):
        streams.load(path)


def test_a_failed_save_leaves_the_old_state(tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(28, "No space left on device")

    miner, path = counter(), tmp_path / "state"
    (tmp_path / f".state-{'0' * 32}.part").write_text("left by a kill")
    miner.save(path)
    miner.update([["a"]])
    monkeypatch.setattr("os.fsync", no_room)
    with pytest.raises(pm.OutputError, match="No space"):
        miner.save(path)
    assert (streams.load(path).n_rows, [*tmp_path.iterdir()]) == (0, [path])


def test_another_miner_does_not_overwrite_a_state(tmp_path):
    miner = whole(counter(), letters("a | b"), state=(path := tmp_path / "state"))
    with pytest.raises(pm.OptionError, match="differs in 'min_count'"):
        follow(IncrementalItemsets(min_count=2, max_size=1), [], state=path)
    assert whole(miner, letters("a | b | c"), state=path).n_rows == 3
    miner.update([["d"]])
    with pytest.raises(pm.OptionError, match="other rows"):
        follow(miner, [], state=path)


def test_leaving_the_loop_saves_and_a_failure_within_a_batch_does_not(tmp_path, monkeypatch):
    path, given = tmp_path / "state", letters("5*a")
    for _ in follow(counter(), given, state=path, every=2):
        break
    monkeypatch.setattr(IncrementalItemsets, "_settle", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        whole(counter(), given, state=path)
    assert streams.load(path).status == {"records": 2, "malformed": 0, "rows": 2, "window": 2}


def test_malformed_records_are_counted_and_reported(monkeypatch, caplog):
    monkeypatch.setattr(records, "MOST_RECORD_BYTES", 5000)
    bad = [
        b"[1,",
        b"\xff",
        b'"a"',
        b'[["a"]]',
        b"[1.5]",
        b'{"item": 1}',
        b'["\\ud800"]',
        b"[" * 4000,
    ]
    bad += [
        b'{"items": ["z"], "delete": true}',
        b'{"items": [], "delete": 7}',
        b"[%s1]" % (b" " * 5000),
    ]
    good = [b'\xef\xbb\xbf["a", 7]', b"", b'{"items": ["7", null]}', b'["b"]']
    lines = [*good, *bad, b'{"items": ["b"], "delete": true}', b'["a"]']
    miner = whole(counter(), io.BytesIO(b"\r\n".join(lines)))
    assert spelt(miner.result()) == {"a": 2, "7": 2}
    assert (miner.n_records, miner.n_malformed, miner.n_rows) == (17, len(bad), 4)
    assert [message.split(":")[0] for message in caplog.messages] == [
        f"Record {n}" for n in range(5, 16)
    ]
    assert miner.malformed == caplog.messages


def test_lines_of_text(file, monkeypatch):
    monkeypatch.setattr(sources, "_READ_BYTES", 3)
    path = file(gzip.compress(b'7,8\r\n,,\r\n"salt, coarse", 7 ,007\r\n"open,7\r\n8'), "a.gz")
    miner = whole(counter(), Lines(path, separator=","))
    assert spelt(miner.result()) == {"7": 2, "8": 2, "007": 1, "salt, coarse": 1}
    assert (miner.n_rows, miner.n_malformed) == (3, 1)


@pytest.mark.parametrize("size", [1, 2, 100])
@pytest.mark.parametrize("end", [b"\r", b"\n", b"\r\n"])
def test_any_line_ends_in_reads_of_any_size(end, size, monkeypatch):
    monkeypatch.setattr(sources, "_READ_BYTES", size)
    text = end.join([b"7.0", b"", b"7,tea", b"7.0 ,tea", b""])
    miner = whole(counter(), Lines(io.BytesIO(text), separator=","), every=size)
    assert (spelt(miner.result()), miner.n_records) == ({"7": 3, "tea": 2}, 4)


def test_texts_are_split_and_utf_16_is_not_taken_for_items():
    miner = whole(counter(), Records(["a,b\n", "a", "\ud800"], separator=","))
    assert (spelt(miner.result()), miner.n_malformed) == ({"a": 2, "b": 1}, 1)
    miner = whole(counter(), Lines(io.BytesIO("a,b\na\n".encode("utf-16")), separator=","))
    assert (miner.n_rows, miner.n_malformed) == (0, 3)


@pytest.mark.parametrize("name", ["exact", "lossy"])
def test_spellings_that_stay_apart_are_told_of_once(name, caplog):
    whole(MINERS[name](), [[7], ["Milk"], ["tea"], ["milk"], ["Tea"]], every=1)
    assert caplog.messages == ["'Milk' and 'milk' differ only in letter case and stay apart."]


@pytest.mark.parametrize(
    "columns", [{"order": [1, 1, 2], "item": [*"aba"]}, {"items": ["ab", "a"]}]
)
def test_a_frame_of_baskets_is_read_whole(columns):
    frame = pl.DataFrame(columns).with_columns(pl.col("^items$").str.split(""))
    items = streams.LossyItems(min_support=0.1)
    items.update(frame.to_pandas())
    for miner in whole(counter(), frame, every=1), items:
        assert (spelt(miner.result()), miner.n_rows) == ({"a": 2, "b": 1}, 2)


def test_a_deletion_in_a_batch_is_not_taken_for_an_insertion():
    with pytest.raises(pm.InputError, match="'delete' to `follow`"):
        counter().update([{"items": ["a"]}, {"items": ["a"], "delete": True}])


@pytest.mark.parametrize(
    ("read", "head", "first", "more"),
    [
        (partial(pm.read_baskets, format="ragged"), "", "2,10\n10,3\n", "4,5\n1,a\n"),
        (pm.read_table, "x,y\n", "1,no\n2,yes\n", "1.5,maybe\n,no\n"),
    ],
)
def test_other_rows_in_memory_are_not_passed_over(read, head, first, more, tmp_path):
    def run(text):
        miner = streams.CE3PMDS(target="y") if head else counter()
        return whole(miner, read(io.StringIO(head + text)), state=tmp_path / "state").n_rows

    assert run(first) == 2
    with pytest.raises(pm.InputError, match="does not begin with the 2 records"):
        run(more + first)
    assert run(first + more) == 4


def test_a_restart_checks_that_the_input_is_a_replay(tmp_path):
    def run(text, **options):
        source = Lines(io.BytesIO(text), separator=" ", **options)
        return spelt(whole(counter(), source, state=tmp_path / "state").result())

    assert run(b"a\nb") == {"a": 1, "b": 1}
    for other in b"c\nd\ne\n", b"a\nc\ne\n", b"a\n":
        with pytest.raises(pm.InputError, match="does not begin with the 2 lines"):
            run(other)
    assert run(b"a\nb\nb\n") == {"a": 1, "b": 2}
    assert run(b"a\n", replays=False) == {"a": 2, "b": 2}


def test_iterables_and_data_in_memory_go_on_from_their_offsets(tmp_path):
    path, given = tmp_path / "state", letters("a | b | c")
    whole(counter(), iter(given[:2]), state=path)
    with pytest.raises(pm.InputError, match="2 records"):
        whole(counter(), given[:1], state=path)
    assert whole(counter(), pm.read_baskets(given), state=path).n_rows == 3
    assert whole(counter(), Records(given, replays=False), state=path).n_rows == 6
