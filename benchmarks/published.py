"""The published algorithms for itemsets: against SPMF's, against each other, and on a huge file."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil

import patmine as pm
from benchmarks.peers import spmf_command
from benchmarks.workloads import DATA, data_file
from patmine.core.catalogue import first_kind

# SPMF's versions of each algorithm, and counts that make it take seconds on chess and on retail.
_RACES = {
    "apriori": ("Apriori", 2500, 750),
    "apriori-tid": ("Apriori_TID AprioriTID_Bitset", 2600, 450),
    "eclat": ("Eclat Eclat_bitset", 2250, 25),
    "declat": ("dEclat dEclat_bitset", 1500, 400),
    "fp-growth": ("FPGrowth_itemsets", 1350, 12),
    "h-mine": ("HMine", 2300, 18),
    "apriori-close": ("AprioriClose", 2500, 700),
    "fp-close": ("FPClose", 2180, 16),
    "charm": ("Charm_bitset", 1800, 150),
    "lcm": ("LCM", 2400, 300),
    "fp-max": ("FPMax", 1400, 16),
    "ms-apriori": ("MSApriori", 2600, 1400),
    "apriori-inverse": ("AprioriInverse", 2380, 700),
    "apriori-rare": ("AprioriRare", 2237, 700),
    "rp-tree": ("RPGrowth_itemsets", 1300, 12),
}
_RARE_BELOW = {"sporadic": (3190, 2000), "rare-item": (2400, 500)}
_BETA = 0.1
_CLOSE = 3  # SPMF runs again only in a race with a lower ratio
_COMPARED = {
    "zoo": 10,
    "lymphography": 10,
    "mushroom": 1200,
    "retail": 44,
    "T10I4D100K": 100,
    "T40I10D100K": 1500,
}
_GROUPS = ("frequent", "closed", "maximal")
_RARE = ("multiple-supports", "sporadic", "minimal-rare", "rare", "rare-item")
_HUGE = 2**31


def spmf_table(only: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["Algorithm", "Workload", "Patterns", "SPMF s", "patmine s", "Ratio", "`auto` ratio"]
    for algorithm, (theirs, *counts) in _RACES.items():
        for place, (name, least) in enumerate(zip(["chess", "retail"], counts, strict=True)):
            if all(word in f"{algorithm} {name}" for word in only):
                kind = first_kind("itemsets", algorithm)
                query = {"kind": kind, "min_count": least}
                if kind in _RARE_BELOW:
                    query |= {"min_count": _RARE_BELOW[kind][place], "min_rare_count": least}
                elif kind == "multiple-supports":
                    query["beta"] = _BETA
                cells = _race(data_file(name), algorithm, theirs, query, repeats)
                yield [f"`{algorithm}`", f"{name}@{least}", *cells]


def _race(path: Path, algorithm: str, theirs: str, query: dict, repeats: int) -> list[str]:
    n_rows = len(pm.read_baskets(path))
    shares = [f"{(query.get(n, 0) - 0.5) / n_rows:.12f}" for n in ("min_count", "min_rare_count")]
    parameters = {
        "sporadic": shares[::-1],
        "rare-item": shares,
        "multiple-supports": [str(_BETA), shares[0]],
    }.get(query["kind"], shares[:1])
    with TemporaryDirectory() as folder:
        own, other = Path(folder) / "own.spmf", Path(folder) / "other.txt"

        def mine(name: str) -> float:
            with _one_core():
                start = time.perf_counter()
                pm.stream_itemsets(path, algorithm=name, threads=1, **query).save(own)
                return time.perf_counter() - start

        def run_spmf(version: str) -> float:
            other.unlink(missing_ok=True)  # SPMF's exit status does not show a failure
            start = time.perf_counter()
            command = spmf_command(version, path, other, *parameters)
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seconds = time.perf_counter() - start
            if _digest(other) != digest:
                raise SystemExit(f"{algorithm} and {version} differ on {path.name}.")
            return seconds

        auto, ours = (min(mine(name) for _ in range(repeats + 1)) for name in ("auto", algorithm))
        digest, times = _digest(own), []
        while not times or (len(times) < repeats and min(times) < _CLOSE * ours):
            times.append(min(map(run_spmf, theirs.split())))
    ratios = (f"{min(times) / seconds:.1f}×" for seconds in (ours, auto))
    return [f"{digest[0]:,}", f"{min(times):.2f}", f"{ours:.3f}", *ratios]


@contextmanager
def _one_core() -> Iterator[None]:
    """Hold every thread to one core, so that reading and writing gain nothing from the others."""
    cores = os.sched_getaffinity(0)

    def allow(some: set[int]) -> None:
        for thread in psutil.Process().threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, some)

    allow({min(cores)})
    try:
        yield
    finally:
        allow(cores)


def _digest(path: Path) -> tuple[int, int]:
    lines = pl.read_csv(path, has_header=False, separator="#", new_columns=["items", "count"])
    items = pl.col("items").str.strip_chars().str.split(" ").cast(pl.List(pl.Int32)).list.sort()
    sets = lines.filter(pl.col("items").str.strip_chars() != "")
    sets = sets.select(items, pl.col("count").str.extract(r"(\d+)"))
    return len(sets), int(sets.hash_rows().to_numpy().sum())


def comparison_table(only: list[str], repeats: int) -> Iterator[list[str]]:
    """Yield a column for each data set, and a block of rows for each kind."""
    columns = {
        name: dict(_column(name, least, repeats))
        for name, least in _COMPARED.items()
        if all(word in name for word in only)
    }
    yield ["", *columns]
    for key in next(iter(columns.values())):
        yield [key[1], *(column[key] for column in columns.values())]


def _column(name: str, least: int, repeats: int) -> Iterator[tuple[tuple[str, str], str]]:
    baskets = _baskets(name)
    for kind in *_GROUPS, *_RARE:
        query = {"min_count": least, "beta": _BETA if kind == "multiple-supports" else None}
        if kind in ("sporadic", "rare", "rare-item"):
            query = {"min_count": 2 * least, "min_rare_count": least}
        compared = pm.compare_algorithms(baskets, kind=kind, repeats=repeats, time_limit=8, **query)
        if not compared.agree:
            raise SystemExit(f"The answers differ on {name}:\n{compared}")
        if kind == _GROUPS[0]:
            yield ("", "Baskets, items"), f"{compared.n_rows:,}, {compared.n_items:,}"
            yield (
                ("", "Mean length, density"),
                f"{compared.mean_length:.1f}, {compared.density:.2%}",
            )
            yield ("", "Least count"), f"{least:,}"
        auto, *published = runs = compared.runs.to_dicts()
        yield (
            (kind, f"**{kind}**: sets, mean size"),
            f"{auto['patterns']:,}, {auto['mean_size']:.1f}",
        )
        best = min(run["fastest"] or float("inf") for run in published)
        for run in runs:
            cell = run["outcome"]
            if run["fastest"]:
                mark = "**" * (run["fastest"] == best and len(published) > 1)
                cell = f"{mark}{1000 * run['fastest']:,.1f}{mark} ({run['peak_mb']:.0f})"
            yield (kind, f"`{run['algorithm']}`"), cell


def _baskets(name: str) -> pm.Baskets:
    if not (path := DATA.parent / "tables" / f"{name}.csv").exists() or name == "mushroom":
        return pm.read_baskets(data_file(name))
    table = pl.read_csv(path, infer_schema=False).drop("animal", strict=False)
    return pm.read_baskets([[f"{k}={v}" for k, v in row.items()] for row in table.to_dicts()])


def partition_table() -> Iterator[list[str]]:
    """Mine copies of T10I4D100K in one file, whose answer is known from a single copy."""
    yield ["File GB", "Baskets", "Patterns", "Peak GB", "Share of the file"]
    text = data_file("T10I4D100K").read_bytes()
    copies, single = (
        _HUGE // len(text) + 1,
        pm.mine_itemsets(data_file("T10I4D100K"), min_support=0.0025),
    )
    with TemporaryDirectory() as folder:
        path, out = Path(folder) / "huge.dat", Path(folder) / "sets.parquet"
        with path.open("wb") as file:
            file.writelines([text] * copies)
        options = ["--algorithm", "partition", "--min-support", "0.0025", "-o", out]
        child = subprocess.Popen([sys.executable, "-m", "patmine", "itemsets", path, *options])
        peak = 1024 * os.wait4(child.pid, 0)[2].ru_maxrss
        found, size = pm.load(out), path.stat().st_size
    expected = single.to_polars().with_columns(pl.col("count") * copies)
    if not found.to_polars().equals(expected):
        raise SystemExit("Partition's answer is wrong.")
    yield [
        f"{size / 1e9:.2f}",
        f"{found.n_rows:,}",
        f"{len(found):,}",
        f"{peak / 1e9:.2f}",
        f"{peak / size:.0%}",
    ]
