import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

import patmine as pm
from patmine.privacy import mine_jointly

# The third party ends as a crash would, at its second count.
CRASHING = """
import os
from patmine.cli import main
from patmine.privacy import joint
counts = iter([joint.cover_counts, lambda *_: os._exit(9)])
joint.cover_counts = lambda *given: next(counts)(*given)
main()
"""


@pytest.fixture
def start(tmp_path):
    """Start one of three parties, which share the sample's baskets unevenly."""
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        parties = [f"--parties=127.0.0.1:{own.getsockname()[1]}" for own in free]
    baskets = pm.datasets.groceries()
    (tmp_path / "items.txt").write_text("\n".join(baskets.items))
    for me, rows in enumerate([slice(10), slice(10, 3000), slice(3000, None)]):
        baskets.to_polars()[rows].select("items").write_parquet(tmp_path / f"{me}.parquet")

    with ExitStack() as stack:

        def started(me, *options, program=("-m", "patmine")):
            line = [
                sys.executable,
                *program,
                "joint-itemsets",
                f"{me}.parquet",
                *parties,
                f"--me={me}",
            ]
            line += ["--items=items.txt", "-o", f"out{me}.parquet", *options]
            line += ["--min-support=0.005"] * ("--min-count=9" not in options)
            party = stack.enter_context(
                subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(party.kill)
            return party

        yield started


def ends_of(parties):
    return [(party.communicate(timeout=200)[1], party.returncode)[::-1] for party in parties]


def assert_pooled(parties, tmp_path):
    ends = ends_of(parties)
    assert [status for status, _ in ends] == [0] * 3, ends
    pooled = pm.mine_itemsets(pm.datasets.groceries(), min_support=0.005)
    for me in range(3):
        found = pm.load(tmp_path / f"out{me}.parquet")
        assert (found.header(), found.to_text().rows()) == (
            pooled.header(),
            pooled.to_text().rows(),
        )


@pytest.mark.slow
def test_three_parties_get_the_pooled_answer_and_listen_only_where_told(start, tmp_path):
    last = start(2)
    while not (sockets := psutil.Process(last.pid).net_connections()):
        time.sleep(0.05)
    assert [(own.laddr.ip, own.status) for own in sockets] == [("127.0.0.1", "LISTEN")]
    assert_pooled([start(0), start(1), last], tmp_path)


@pytest.mark.slow
def test_with_tls_only_the_authority_s_parties_are_trusted(start, tmp_path, require_program):
    def certify(name, *signer):
        line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        line += f" -subj /CN={name} -keyout {name}.key -out {name}.pem"
        line += " -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [require_program("openssl"), *line.split(), *signer],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
        return f"--certificate={name}.pem", f"--key={name}.key", "--authority=authority.pem"

    certify("authority")
    signed, stranger = (
        certify("party", "-CA", "authority.pem", "-CAkey", "authority.key"),
        certify("stranger"),
    )
    assert_pooled([start(me, *signed) for me in range(3)], tmp_path)
    start(2, *stranger)
    ((status, said),) = ends_of([start(0, *signed)])
    assert (status, "Cannot trust party 2" in said) == (1, True)


@pytest.mark.slow
def test_a_party_that_drops_out_gives_the_others_an_error(start):
    for status, said in ends_of([start(0), start(1), start(2, program=("-c", CRASHING))])[:2]:
        assert (status, "dropped out" in said, "Traceback" in said) == (1, True, False)


@pytest.mark.slow
def test_parties_that_differ_or_never_come_are_an_error(start):
    for status, said in ends_of([start(0), start(1), start(2, "--min-count=9")]):
        assert (status, "The parties differ" in said) == (1, True)
    ((status, said),) = ends_of([start(1, "--timeout=0.5")])
    assert (status, "No word came from party 0" in said) == (1, True)


@pytest.mark.parametrize(
    ("parties", "words"),
    [
        (["127.0.0.1:1", "127.0.0.1:2"], "Of two parties"),
        (["127.0.0.1:1", "127.0.0.1:2", "127.0.0.1:2"], "different addresses"),
        (["127.0.0.1:1", "127.0.0.1:2", "partner.invalid:3"], "by TLS"),
        (["0.0.0.0:1", "127.0.0.1:2", "127.0.0.1:3"], "one host and a port"),
        (["127.0.0.1", "127.0.0.1:2", "127.0.0.1:3"], "one host and a port"),
    ],
)
def test_unsafe_parties_are_refused_before_any_connection(parties, words, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    with pytest.raises(pm.OptionError, match=words):
        mine_jointly([["a"]], parties=parties, me=0, items=["a"], min_count=1)
