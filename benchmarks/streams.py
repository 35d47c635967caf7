"""Streams: an update against mining again, memory over a long stream, and rows a second."""

import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl
import psutil

import patmine as pm
from benchmarks.workloads import DATA, SCRATCH
from patmine import streams

_STEPS = 9
_UPDATES = [
    ("T10I4D1250K", 0.001, "frequent"),
    ("T10I4D1250K", 0.001, "closed"),
    ("T20I6D500K", 0.005, "frequent"),
    ("T10I4D100K.dat", 0.001, "frequent"),
    ("retail.dat", 0.001, "frequent"),
    ("BMS-WebView-2.dat", 0.002, "closed"),
    ("connect.dat", 0.9, "closed"),
    ("chess.dat", 0.6, "closed"),
]
_LONG = {
    "`LossyCounting`": partial(streams.LossyCounting, error=0.002),
    "`TiltedWindows`": partial(streams.TiltedWindows, error=0.004, batch_size=10**5),
    "`IncrementalItemsets`": partial(streams.IncrementalItemsets, size=10**6),
}
_MILLIONS = (10, 25, 50, 75, 100)
_CUTS = [330_000, 660_000, 990_000, 995_000]  # of a million; small pieces make a tree


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def update_table() -> Iterator[list[str]]:
    yield [
        "Data",
        "Window",
        "Support",
        "Kind",
        "Sets",
        "Mining ms",
        "First ms",
        "Update ms",
        "Ratio",
    ]
    generated = cache(pm.datasets.agrawal_srikant)
    for name, support, kind in _UPDATES:
        is_file = name.endswith(".dat")
        data = pm.read_baskets(DATA / name) if is_file else generated(name)
        size, query = len(data) * 4 // 5, {"min_support": support, "kind": kind}
        miner = streams.IncrementalItemsets(size=size, **query)
        miner.update(data.take(np.arange(size)))
        miner.result()
        ours, step = [], size // 100
        for start in range(step, (_STEPS + 2) * step, step):
            window = data.take(np.arange(start, start + size))
            batch = window.take(np.arange(size - step, size))
            ours.append(_seconds(partial(miner.update, batch)) + _seconds(miner.result))
        again = [_seconds(partial(pm.mine_itemsets, window, **query)) for _ in range(3)]
        found = miner.result()
        assert found.to_polars().equals(pm.mine_itemsets(window, **query).to_polars())
        times = [min(again), ours[0], statistics.median(ours[1:])]
        cells = [name.removesuffix(".dat"), f"{size:,}", f"{support:.1%}", kind, f"{len(found):,}"]
        yield [*cells, *(f"{1000 * t:,.1f}" for t in times), f"{times[0] / times[2]:.1f}×"]


def _megabytes_along(name: str) -> list[float]:
    """Return the most that the process held in each stretch of the stream."""
    miner, process, held = _LONG[name](min_support=0.01), psutil.Process(), []
    data = pm.datasets.agrawal_srikant("T10I4D1M")
    pieces = [data.take(rows) for rows in np.split(np.arange(len(data)), _CUTS)]
    for million in range(_MILLIONS[-1]):
        # Under new names every pattern is new, so the old ones must be forgotten.
        items = replace(data.vocabulary, names=data.vocabulary.names + 100 * million)
        for piece in pieces:
            miner.update(replace(piece, vocabulary=items))
            if miner.n_rows % len(data) not in _CUTS[:2]:
                miner.result()
            held.append(process.memory_info().rss / 1e6)
    return [max(part) for part in np.split(held, len(pieces) * np.array(_MILLIONS[:-1]))]


def long_stream_table() -> Iterator[list[str]]:
    yield ["MB held, up to so many million baskets", *map(str, _MILLIONS)]
    for name in _LONG:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as own_process:
            yield [
                name,
                *(f"{mb:.0f}" for mb in own_process.submit(_megabytes_along, name).result()),
            ]


def _planted(rows: int, high: int, low: int) -> pl.DataFrame:
    random = np.random.default_rng(high)
    cells = random.random((10, rows))
    target = ((cells[high] > 0.5) & (cells[low] < 0.5)) ^ (random.random(rows) < 0.05)
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(cells)} | {"y": target})


def fuzzy_stream_table() -> Iterator[list[str]]:
    yield ["Miner", "`batch_size`", "Searches", "Seconds", "Best rule at the end"]
    whole = _planted(750_000, 0, 1)
    changing = pl.concat([whole[:375_000], _planted(375_000, 7, 3)])
    runs = [(streams.CE3PMDS, size) for size in (750_000, 25_000, 5000)]
    for kind, size in [*runs, (streams.FEPDS, 750_000), (streams.FEPDS, 25_000)]:
        kind(target="y", batch_size=500).update(whole[:500])
        miner = kind(target="y", batch_size=size)
        seconds = _seconds(partial(miner.update, whole if size == len(whole) else changing))
        seconds += _seconds(miner.result)
        best = next(row["pattern"] for row in miner.result() if row["class"])
        words = ", ".join(text.split(" (")[0] for text in best)
        yield [f"`{kind.__name__}`", f"{size:,}", str(miner.n_trainings), f"{seconds:.2f}", words]


def piped_table() -> Iterator[list[str]]:
    yield ["`patmine stream` with", "Lines", "Seconds"]
    items = pm.datasets.agrawal_srikant("T10I4D1M").to_polars()["items"].to_list()
    lines = {
        "JSON": "".join(f"{json.dumps(basket)}\n" for basket in items).encode(),
        "text": "".join(f"{' '.join(map(str, basket))}\n" for basket in items).encode(),
    }
    runs = [("JSON", ""), ("text", ""), ("JSON", "--size 100000")]
    for form, more in runs:
        (state := SCRATCH / "piped.state").unlink(missing_ok=True)
        options = f"--min-support 0.01 {more}".split()
        command = [sys.executable, "-m", "patmine", "stream", *options, "--state", str(state)]
        command += ["--separator", " "] * (form == "text")
        run = partial(subprocess.run, command, input=lines[form], check=True, capture_output=True)
        yield [f"`{' '.join(options)}`", form, f"{_seconds(run):.1f}"]
