"""Sequences: against SPMF from file to file, on a growing log, and the anytime searches."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import patmine as pm
from benchmarks.peers import spmf_command
from benchmarks.workloads import SCRATCH, SEQUENCES

_CLOSED = {"kind": "closed"}
_ON_ONE = {"threads": 1}
# Our query, SPMF's algorithms with the likely fastest first, and the workloads.
_RACES = {
    "closed": (_CLOSED, "CM-ClaSP BIDE+ CloSpan CloFast", "SIGN@73 BMS1@36"),
    "closed ": (
        _CLOSED,
        "BIDE+ CM-ClaSP CloSpan CloFast",
        "KOSARAK_subset@175 LEVIATHAN@117 FIFA@2045",
    ),
    "`max_gap=2`": ({"max_gap": 2}, "CM-SPAM", "SIGN@8 LEVIATHAN@58"),
    "`gsp`": ({"algorithm": "gsp"} | _ON_ONE, "GSP", "SIGN@300 LEVIATHAN@900"),
    "`spade`": ({"algorithm": "spade"} | _ON_ONE, "SPADE", "SIGN@110 LEVIATHAN@290"),
    "`prefixspan`": ({"algorithm": "prefixspan"} | _ON_ONE, "PrefixSpan", "SIGN@73 LEVIATHAN@58"),
    "`clospan`": ({"algorithm": "clospan"} | _ON_ONE, "CloSpan", "SIGN@146 LEVIATHAN@290"),
}
_HOPELESS = 25  # SPMF is stopped at so many times our time, or after 10 s
_CLOSE = 4  # and runs again only in a race with a lower ratio
_LABELLED = ("promoters", "aslbu", "context", "skating")


def best_time(work: Callable[[], object], repeats: int) -> float:
    """Time some work, after a run to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def sequence_spmf_table(only: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["Task", "Workload", "Patterns", "SPMF's fastest", "SPMF s", "patmine s", "Ratio"]
    closed = []
    for task, (query, theirs, workloads) in _RACES.items():
        for workload in workloads.split():
            if all(word in f"{task} {workload}" for word in only):
                *cells, ratio = _race(query, theirs.split(), workload, repeats)
                closed += [ratio] * (query == _CLOSED)
                row = [task.strip(), workload, *cells, f"{'> ' * ('>' in cells[2])}{ratio:.0f}×"]
                print(*row, file=sys.stderr)
                yield row
    if closed:
        yield [
            "**closed**",
            "**geometric mean**",
            "",
            "",
            "",
            "",
            f"**{geometric_mean(closed):.0f}×**",
        ]


def _race(query: dict, algorithms: list[str], workload: str, repeats: int) -> list:
    name, least = workload.split("@")
    # Some of SPMF's algorithms fail on a blank line.
    lines = filter(str.strip, (SEQUENCES / f"{name}.txt").read_text().splitlines(keepends=True))
    (path := SCRATCH / f"{name}.sequences.txt").write_text("".join(lines))
    share = f"{(int(least) - 0.5) / len(pm.read_sequences(path)):.12f}"
    # SPMF calls adjacent events a gap of 1.
    more = [1, 1000, "", query["max_gap"] + 1, "false"] if "max_gap" in query else []
    with TemporaryDirectory() as folder:
        own, other = Path(folder) / "own.spmf", Path(folder) / "other.txt"
        ours = best_time(
            lambda: pm.stream_sequences(path, min_count=int(least), **query).save(own), repeats
        )
        digest, winner, theirs = _digest(own), None, max(_HOPELESS * ours, 10)

        def run(algorithm: str) -> float:
            other.unlink(missing_ok=True)  # SPMF's exit status does not show a failure
            start, command = time.perf_counter(), spmf_command(algorithm, path, other, share, *more)
            try:
                subprocess.run(command, capture_output=True, timeout=theirs, check=False)
            except subprocess.TimeoutExpired:
                return math.inf
            seconds = time.perf_counter() - start
            if not other.exists() or not other.stat().st_size:
                print(f"{algorithm} failed on {workload}.", file=sys.stderr)
                return math.inf
            if _digest(other) != digest:
                raise SystemExit(f"{algorithm} differs on {workload}.")
            return seconds

        for algorithm in algorithms:
            if (seconds := run(algorithm)) < theirs:
                winner, theirs = algorithm, seconds
        for _ in range(repeats - 1 if winner and theirs < _CLOSE * ours else 0):
            theirs = min(theirs, run(winner))
    seconds = f"{'> ' * (not winner)}{theirs:.1f}"
    return [f"{digest[0]:,}", winner or "none ended", seconds, f"{ours:.3f}", theirs / ours]


def _digest(path: Path) -> tuple[int, int]:
    lines = pl.Series(path.read_text().splitlines()).str.replace_all(r"\s+", "")
    return len(lines), int(lines.hash().to_numpy().sum())


def log_table(repeats: int) -> Iterator[list[str]]:
    yield ["Query", "1 million events, s", "10 million, s", "Ratio"]
    queries = {
        "the default": ({}, {}),
        '`max_delay="5m"`': ({}, {"max_delay": "5m"}),
        '`before="cancel"`, contrasted': ({"before": "cancel"}, {}),
    }
    with TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{users}.parquet" for users in (50_000, 500_000)]
        for path in paths:
            pm.datasets.clicks(int(path.stem)).sample(
                fraction=1, shuffle=True, seed=0
            ).write_parquet(path)
        for name, (reading, query) in queries.items():
            small, large = (
                best_time(
                    lambda p=path, r=reading, q=query: pm.mine_sequences(
                        pm.read_sequences(p, **r), **q
                    ).to_polars(),
                    repeats - 1,
                )
                for path in paths
            )
            yield [name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}×"]


def _labelled(name: str) -> pm.Sequences:
    path = SEQUENCES / "labelled" / f"{name}.txt"
    return pm.read_sequences(path, target_file=path.with_suffix(".labels"))


def anytime_table() -> Iterator[list[str]]:
    """For each class in turn, compare the mean WRAcc of the best five with the exact one."""
    yield ["Data", "Classes", "Search", "Mean share of exact", "Least", "Longest, s"]
    plain = {"top": 5, "alpha": None, "diverse": False}
    pm.mine_sequences(["ab", "ab", "b", "b"], target=[*"xxyy"], algorithm="mcts-extent")
    for name in _LABELLED:
        data, exact = _labelled(name), None
        classes = data.classes.unique().sort().to_list()
        for algorithm in "auto", "seqscout", "mcts-extent":
            means, times = [], []
            for positive in classes:
                start = time.perf_counter()
                found = pm.mine_sequences(data, positive=positive, algorithm=algorithm, **plain)
                times.append(time.perf_counter() - start)
                means.append(found.column("wracc").mean())
            exact = np.array(means) if exact is None else exact
            # In one class of promoters, no pattern so short has a WRAcc above 0.
            each = np.divide(means, exact, out=1.0 * (means == exact), where=exact != 0)
            shares = [f"{each.mean():.1%}", f"{each.min():.1%}"]
            row = [name, str(len(classes)), f"`{algorithm}`", *shares, f"{max(times):.2f}"]
            print(*row, file=sys.stderr)
            yield row


def sequence_fluke_table() -> Iterator[list[str]]:
    yield ["Data", "Shuffles with any finding, of 200"]
    for name in _LABELLED:
        data = _labelled(name)
        shuffles = (data.classes.shuffle(seed) for seed in range(200))
        row = [name, str(sum(len(pm.mine_sequences(data, target=own)) > 0 for own in shuffles))]
        print(*row, file=sys.stderr)
        yield row
