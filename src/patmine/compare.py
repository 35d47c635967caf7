"""Algorithms side by side: the catalogue as a table, and a race in which they must agree."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import psutil

from patmine.core.catalogue import ALGORITHMS, SAME_ANSWERS, face, first_kind
from patmine.core.errors import OptionError, TooManyPatterns, counted
from patmine.core.options import several, whole_number
from patmine.core.ragged import Ragged
from patmine.core.text import text_table
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary
from patmine.io.baskets import read_baskets
from patmine.itemsets.mine import plan_itemsets
from patmine.itemsets.result import Itemsets
from patmine.itemsets.settings import NEEDED
from patmine.itemsets.subsets import as_baskets

_COLUMNS: dict[str, Any] = {
    "min_count": pl.Int64,
    "algorithm": pl.String,
    "outcome": pl.String,
    "patterns": pl.Int64,
    "mean_size": pl.Float64,
    "seconds": pl.Float64,
    "fastest": pl.Float64,
    "slowest": pl.Float64,
    "peak_mb": pl.Float64,
}
_AGREES, _DIFFERS = "agrees", "DIFFERS"
_POLL_SECONDS = 0.002
_GRACE_SECONDS = 10
_WIDTH = 120


def algorithms() -> pl.DataFrame:
    """List the algorithms, with those that are not run because a kind gives their answer.

    Examples
    --------
    >>> algorithms().filter(algorithm="close-by-one").row(0)
    ('close-by-one', 'itemsets', 'closed', 'Kuznetsov 1993', 'no; its kind gives the answer')
    """
    rows = [(r.name, r.result, ", ".join(r.kinds) or "all", r.paper, "yes") for r in ALGORITHMS]
    rows += [
        (
            r.name,
            r.result,
            ", ".join(filter(None, [r.kind, r.more])),
            r.paper,
            "no; its kind gives the answer",
        )
        for r in SAME_ANSWERS
    ]
    results = [*dict.fromkeys(row[1] for row in rows)]
    rows.sort(key=lambda row: results.index(row[1]))
    return pl.DataFrame(rows, ["algorithm", "finds", "kinds", "paper", "runs"], orient="row")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The runs of `compare_algorithms`, a row each, and the shape of their data."""

    runs: pl.DataFrame
    kind: str
    n_rows: int
    n_items: int
    mean_length: float

    @property
    def density(self) -> float:
        """The share of the items that a basket holds, on average."""
        return self.mean_length / max(self.n_items, 1)

    @property
    def agree(self) -> bool:
        """Whether all that finished found the same sets with the same counts."""
        return _DIFFERS not in self.runs["outcome"]

    def header(self) -> str:
        """Describe the data."""
        return (
            f"{self.kind.capitalize()} sets of {counted(self.n_rows, 'basket')}: "
            f"{counted(self.n_items, 'item')}, {self.mean_length:.1f} in a basket, a density of "
            f"{self.density:.2%}"
        )

    def plot(self) -> Any:
        """Return a Plotly figure of time and memory against the threshold."""
        return face("race")(self).figure()

    def __repr__(self) -> str:
        return f"{self.header()}\n\n{text_table(self.runs, _WIDTH)}"


def compare_algorithms(
    data: Any,
    *,
    algorithm: str | Sequence[str] | None = None,
    kind: str = "auto",
    min_support: float | Sequence[float] | None = None,
    min_count: int | Sequence[int] | None = None,
    min_rare_support: float | None = None,
    min_rare_count: int | None = None,
    beta: float | None = None,
    repeats: int = 3,
    threads: int = 1,
    time_limit: float | None = 60,
    max_memory: int | str | None = None,
) -> Comparison:
    """Run algorithms for itemsets at some thresholds, each in its own process, and check them.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` understands with no options.
    algorithm
        The algorithms to run. By default "auto", and all that find the kind.
    kind
        The kind of itemset. "auto" is that of the algorithms, or else frequent.
    min_support
        Thresholds, as shares of the rows.
    min_count
        Thresholds, as numbers of rows.
    min_rare_support
        The least share of the rows that hold a rare set.
    min_rare_count
        The least number of rows that hold a rare set.
    beta
        For multiple-supports: each item's threshold is at least this share of its count.
    repeats
        The timed runs of each. There are fewer if they add up to half the time limit.
    threads
        The threads that "auto" may use. A published algorithm uses one.
    time_limit
        Seconds for one run.
    max_memory
        Bytes, or a size such as "2GB", for one run.
    """
    names, baskets = several(algorithm), read_baskets(data)
    if kind == "auto":
        kind = next(filter(None, (first_kind("itemsets", name) for name in names)), "frequent")
    published = [r.name for r in ALGORITHMS if r.result == "itemsets" and kind in r.kinds]
    if kind in NEEDED:
        raise OptionError(f"No published algorithm finds {kind!r} sets, so none can be compared.")
    names = names or ["auto", *published]
    options: dict[str, Any] = {"kind": kind, "beta": beta, "threads": threads}
    options |= {"min_rare_support": min_rare_support, "min_rare_count": min_rare_count}
    options |= {"time_limit": time_limit, "max_memory": max_memory}
    asked: list[dict[str, Any]] = [{"min_support": x} for x in several(min_support)]
    asked += [{"min_count": x} for x in several(min_count)]
    if not asked:
        raise OptionError("Give one or more thresholds, with `min_support=` or `min_count=`.")
    repeats, counts = whole_number("repeats", repeats, 1), set()
    for name in names:  # a wrong option fails here, and not in each process
        for threshold in asked:
            job: Any = plan_itemsets(baskets, algorithm=name, **threshold, **options)
            counts.add(job.query.min_count)
    rows = []
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "baskets.npz", baskets.rows.offsets, baskets.rows.values)
        for least in sorted(counts, reverse=True):
            runs = [
                _run(path, options | {"algorithm": n, "min_count": least}, repeats) for n in names
            ]
            digests = [run["digest"] for run in runs if "digest" in run]
            for name, run in zip(names, runs, strict=True):
                is_usual = digests and run.get("digest") == max(digests, key=digests.count)
                outcome = _AGREES if is_usual else _DIFFERS
                outcome = "unchecked" if len(digests) == 1 else outcome
                rows.append({"min_count": least, "algorithm": name, "outcome": outcome} | run)
    n_items, mean = len(baskets.items), len(baskets.rows.values) / max(len(baskets), 1)
    return Comparison(pl.DataFrame(rows, _COLUMNS), kind, len(baskets), n_items, mean)


def _run(path: Path, options: dict[str, Any], repeats: int) -> dict[str, Any]:
    """Time one query in a new process, and watch that process's memory."""
    script = "from patmine.compare import _serve; _serve()"
    request = json.dumps([str(path), options, repeats], default=lambda number: number.item())
    command = [sys.executable, "-P", "-c", script, request]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        try:
            before = peak = int(child.stdout.readline() or 0)
            deadline = time.monotonic() + 2 * (options["time_limit"] or math.inf) + _GRACE_SECONDS
            while child.poll() is None:
                if time.monotonic() > deadline:
                    return {"outcome": "over time_limit"}
                with suppress(psutil.Error):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(_POLL_SECONDS)
            report: dict[str, Any] = json.loads(child.stdout.read() or '{"outcome": "crashed"}')
        finally:
            with suppress(psutil.Error):
                child.kill()
    return report if "outcome" in report else report | {"peak_mb": (peak - before) / 1e6}


def _serve() -> None:
    """Answer `_run`: with the memory in use once the code is loaded, and then with the times."""
    path, options, repeats = json.loads(sys.argv[1])
    with np.load(path) as stored:
        rows = Ragged(*stored.values())
    names = pl.int_range(int(rows.values.max(initial=0)) + 1, eager=True)
    baskets = as_baskets(rows, Vocabulary(names))
    for sample in [[*range(4)], [*range(4)], [0, 1, 2, 5], [4]], [[i, i + 1] for i in range(30)]:
        small = {"min_count": 2, "min_rare_support": None, "min_rare_count": None}
        unlimited = {"time_limit": None, "max_memory": None}
        _digest(plan_itemsets(sample, **options | small | unlimited).collect())
    print(psutil.Process().memory_info().rss, flush=True)
    print(json.dumps(_timed(baskets, options, repeats)), flush=True)
    os._exit(0)  # tearing the modules down would take longer than most runs


def _timed(baskets: Baskets, options: dict[str, Any], repeats: int) -> dict[str, Any]:
    times: list[float] = []
    report: dict[str, Any] = {}
    while len(times) < repeats and sum(times) < (options["time_limit"] or math.inf) / 2:
        start, job = time.perf_counter(), plan_itemsets(baskets, **options)
        try:
            found = job.collect()
        except TooManyPatterns:
            return {"outcome": "over max_memory"}
        times.append(time.perf_counter() - start)
        if job.run.stopped_by:
            return {"outcome": f"over {job.run.stopped_by}"}
        report = report or _digest(found)
        del found
    return report | {"seconds": median(times), "fastest": min(times), "slowest": max(times)}


def _digest(found: Itemsets) -> dict[str, Any]:
    """Sum up the sets and their counts, in any order."""
    sets, counts, total = found.parts["pattern"], found.counts["count"], 0
    for piece in sets.pieces(1 << 16):
        hashes = pl.Series(sets.values[sets.offsets[piece.start] : sets.offsets[piece.stop]]).hash()
        keys = sets.take(piece).with_values(hashes.to_numpy().view(np.int64)).sums() + counts[piece]
        total += int(pl.Series(keys).hash().to_numpy().sum())
    mean_size = len(sets.values) / max(len(sets), 1)
    return {"patterns": len(sets), "mean_size": mean_size, "digest": [len(sets), total % 2**64]}
