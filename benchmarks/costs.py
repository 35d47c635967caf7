"""Memory, growth and whole processes."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow.parquet import read_metadata

from benchmarks.peers import ENTRANTS, python_of
from benchmarks.races import OURS, race
from benchmarks.workloads import DATA, SCRATCH, TASKS, data_file

PATMINE = Path(sys.executable).with_name("patmine")
_GROCERY_RULES = ["--min-support", "0.001", "--min-confidence", "0.5", "--max-consequent", "any"]


def memory_table() -> Iterator[list[str]]:
    yield ["Job", "Measured"]
    _, reports = race(TASKS[0], "chess@1280", repeats=0)
    for name in (OURS[0], *TASKS[0].peers):
        yield [f"List chess@1280, {name}", f"{reports[name][0]['bytes'] / 1e6:,.0f} MB added"]
    with TemporaryDirectory(dir=SCRATCH) as folder:
        out = Path(folder) / "sets.parquet"
        command = [PATMINE, "itemsets", DATA / "chess.dat", "--min-count", "640", "-o", out]
        seconds, peak = _process(command)
        yield [
            f"Write the {read_metadata(out).num_rows:,} sets of chess@640 to Parquet",
            f"{peak / 1e6:,.0f} MB at the peak, {seconds:.0f} s, a file of "
            f"{out.stat().st_size / 1e6:,.0f} MB",
        ]


def growth_table(repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Read s", "Mine s", "Both s", "Both, first run, s", "Added MB"]
    rows = []
    for name in ("T10I4D1M", "T10I4D10M"):
        if not (path := SCRATCH / f"{name}.dat").exists():
            path.write_bytes(subprocess.check_output([PATMINE, "sample", name]))
        command = [sys.executable, ENTRANTS / "scale.py", path, str(repeats)]
        read, mine, first, memory = json.loads(subprocess.check_output(command))
        rows.append([read, mine, read + mine, first, memory / 1e6])
        yield [name, *(f"{value:.2f}" for value in rows[-1][:-1]), f"{rows[-1][-1]:,.0f}"]
    yield ["Ratio", *(f"{large / small:.1f}×" for small, large in zip(*rows, strict=True))]


def process_table(repeats: int) -> Iterator[list[str]]:
    yield ["Process", "Seconds"]
    ours = [PATMINE, "rules", DATA / "groceries.csv", *_GROCERY_RULES]
    theirs = [python_of("mlxtend"), ENTRANTS / "mlxtend_script.py", DATA / "groceries.csv"]
    lines = [subprocess.run(c, capture_output=True).stdout.count(b"\n") for c in (ours, theirs)]
    if lines[0] != lines[1]:
        raise SystemExit(f"patmine and mlxtend print different numbers of rules: {lines}")
    retail = [PATMINE, "rules", DATA / "online_retail.csv.gz", "--basket", "InvoiceNo"]
    retail += ["--item", "Description", "--min-count", "130", "--min-confidence", "0.5"]
    commands = {
        "`patmine --help`": [PATMINE, "--help"],
        "Rules from groceries.csv": ours,
        "The same in an mlxtend script": theirs,
        "Rules from the 541,909 lines of online_retail.csv.gz": retail,
    }
    runs = [[_process(command)[0] for command in commands.values()] for _ in range(repeats + 2)]
    for name, seconds in zip(commands, zip(*runs, strict=True), strict=True):
        yield [name, f"{min(seconds):.2f}"]
    with TemporaryDirectory() as cache:
        seconds, _ = _process(ours, NUMBA_CACHE_DIR=cache)
        yield ["Rules from groceries.csv on the first run, which compiles", f"{seconds:.1f}"]
    yield ["From Ctrl-C to the end of an endless search", f"{_interrupted():.2f}"]


def _process(command: list, **environment: str) -> tuple[float, int]:
    """Return the seconds and the peak bytes of a whole process."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return time.perf_counter() - start, 1024 * usage.ru_maxrss


def _interrupted() -> float:
    command = [PATMINE, "itemsets", data_file("T40I10D100K"), "--min-count", "2", "--count"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        time.sleep(3)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
    if process.returncode != 130:
        raise SystemExit("The search was not running when Ctrl-C came.")
    return time.perf_counter() - start
