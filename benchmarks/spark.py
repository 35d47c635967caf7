"""patmine against MLlib on one cluster, and what Spark's log says of the shuffle and the units."""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

import patmine as pm
from benchmarks.races import timed
from benchmarks.workloads import SCRATCH, data_file
from tests.cluster import local_cluster

RACES = ("sequences FIFA@2250", "sequences SIGN@58", "itemsets chess@960", "itemsets chess@1280")
RACES += ("itemsets T10I4D1M@100",)
DIVISIONS = (
    "sequences FIFA@2454",
    "sequences SIGN@58",
    "itemsets chess@1280",
    "itemsets chess@960",
)
_COPIES, _SMALL_HEAP = 25, 512
_PATIENCE = 90  # seconds. A stopped task may run on, so the race that needs this is the last


def spark_table(only: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["Task", "Workload", "Patterns", "MLlib s", "patmine s", "Ratio"]
    with _cluster(4096) as (spark, _):
        for race in (race for race in RACES if all(word in race for word in only)):
            task, frame, least = _workload(spark, race)
            rows = frame.count()
            for mine in _mllib, _ours:  # on a job so small that it only warms them up
                _digest(mine(task, frame, rows * 19 // 20))
            ours = [timed(lambda: _digest(_ours(task, frame, least)), 0) for _ in range(repeats)]  # noqa: B023
            theirs, digest = timed(lambda: _patiently(spark, task, frame, least), 0)  # noqa: B023
            over, theirs = ("", theirs) if digest else ("over ", _PATIENCE)
            if any(own != (digest := digest or _local_digest(race)) for _, own in ours):
                raise SystemExit(f"The answers to {race} differ: {digest} and {ours}")
            best = min(seconds for seconds, _ in ours)
            row = [*race.split(), f"{digest[0]:,}", f"{over}{theirs:.1f}", f"{best:.1f}"]
            print(*row, file=sys.stderr)
            yield [*row, f"{over}{theirs / best:.1f}×"]
            frame.unpersist()


def unit_table(only: list[str]) -> Iterator[list[str]]:
    yield ["Workload", "Shuffle MB", "Most for a unit, MB", "Longest unit s", "Mean s"]
    with _cluster(4096) as (spark, log):
        for race in (race for race in DIVISIONS if all(word in race for word in only)):
            task, frame, least = _workload(spark, race)
            for _ in range(2):
                _discard(_ours(task, frame, least))
            seconds, read = _last_stage(spark, log)
            figures = read.sum() / 1e6, read.max() / 1e6, seconds.max(), seconds.mean()
            yield [race.split()[1], *(f"{figure:.2f}" for figure in figures)]


def large_table() -> Iterator[list[str]]:
    """Mine copies of one data set, so that one machine knows the answer."""
    from patmine import spark as ps

    yield ["", "Measured"]
    baskets, support = pm.datasets.agrawal_srikant("T10I4D1M"), 0.0075
    items = baskets.to_polars().select(pl.col("items").cast(pl.List(pl.Int64)))
    items.write_parquet(path := SCRATCH / "T10I4D1M.parquet")
    with _cluster(_SMALL_HEAP) as (spark, log), _peak_of_executors() as peaks:
        frame = spark.read.parquet(*[str(path)] * _COPIES)
        found = ps.mine_itemsets(frame, min_support=support, max_memory="512MB").toArrow()
        _, read = _last_stage(spark, log)
    local = pm.mine_itemsets(baskets, min_support=support)
    wanted = {(tuple(row["pattern"]), _COPIES * row["count"]) for row in local}
    if {(tuple(row["pattern"]), row["count"]) for row in found.to_pylist()} != wanted:
        raise SystemExit("The answer on Spark is not that of one machine.")
    yield ["Baskets", f"{_COPIES * len(baskets):,}"]
    yield ["Their size in Arrow", f"{_COPIES * items.estimated_size() / 1e6:,.0f} MB"]
    yield ["An executor's heap", f"{_SMALL_HEAP} MiB"]
    yield ["Peak of an executor, with its Python workers", f"{max(peaks.values()) / 1e6:,.0f} MB"]
    yield ["Itemsets", f"{len(found):,}"]
    yield ["Units", str(len(read))]
    yield ["Shuffle", f"{read.sum() / 1e6:,.0f} MB"]
    yield ["Most of it for one unit", f"{read.max() / 1e6:,.1f} MB"]


@contextmanager
def _cluster(megabytes: int):
    with TemporaryDirectory(dir=SCRATCH) as folder:
        (log := Path(folder) / "events").mkdir()
        settings = {"enabled": "true", "dir": log.as_uri(), "compress": "false"}
        settings = {f"spark.eventLog.{name}": value for name, value in settings.items()}
        with local_cluster(Path(folder), megabytes, settings) as spark:
            yield spark, log


def _data(task: str, name: str) -> pm.Baskets | pm.Sequences:
    if name.startswith("T10"):
        return pm.datasets.agrawal_srikant(name)
    return (pm.read_sequences if task == "sequences" else pm.read_baskets)(data_file(name))


def _workload(spark, race: str):
    """Return the task, the data as a cached frame, and the threshold."""
    task, name, least = race.replace("@", " ").split()
    rows = _data(task, name).to_polars()
    if task == "sequences":
        lists = rows["events"].cast(pl.List(pl.List(pl.Int32)))
    else:
        lists = rows["items"].cast(pl.List(pl.Int32))
    lists.to_frame("items").write_parquet(path := SCRATCH / f"spark-{name}.parquet")
    frame = spark.read.parquet(str(path)).repartition(2).persist()
    frame.count()
    return task, frame, int(least)


def _ours(task: str, frame, least: int):
    from patmine import spark as ps

    return getattr(ps, f"mine_{task}")(frame, min_count=least)


def _mllib(task: str, frame, least: int):
    from pyspark.ml.fpm import FPGrowth, PrefixSpan

    support = (least - 0.5) / frame.count()
    if task == "itemsets":
        return FPGrowth(minSupport=support, numPartitions=6).fit(frame).freqItemsets
    miner = PrefixSpan(minSupport=support, maxPatternLength=1000, sequenceCol="items")
    return miner.findFrequentSequentialPatterns(frame)


def _patiently(spark, task: str, frame, least: int) -> tuple[int, ...] | None:
    """Return MLlib's digest, or None if it takes too long."""
    (timer := threading.Timer(_PATIENCE, spark.sparkContext.cancelAllJobs)).start()
    try:
        return _digest(_mllib(task, frame, least))
    except Exception:
        if timer.finished.wait(5):
            return None
        raise
    finally:
        timer.cancel()


def _local_digest(race: str) -> tuple[int, ...]:
    task, name, least = race.replace("@", " ").split()
    found = getattr(pm, f"mine_{task}")(_data(task, name), min_count=int(least))
    return len(found), int(found.column("count").sum()), int(found.column("size").sum())


def _digest(found) -> tuple[int, ...]:
    """Read every pattern on the executors, and return their number and two sums."""
    from pyspark.sql import functions as sql

    pattern, count = (found[name] for name in found.columns[:2])
    return tuple(found.agg(sql.count("*"), sql.sum(count), sql.sum(sql.size(pattern))).first())


def _discard(found) -> None:
    found.write.format("noop").mode("overwrite").save()


def _last_stage(spark, log: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the seconds of each task of the latest stage, and the bytes that it was sent."""
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    stages = defaultdict(list)
    for line in (line for path in log.rglob("events_*") for line in path.read_text().splitlines()):
        if '"Event":"SparkListenerTaskEnd"' in line:
            metrics = (event := json.loads(line))["Task Metrics"]
            read = metrics["Shuffle Read Metrics"]
            size = read["Remote Bytes Read"] + read["Local Bytes Read"]
            stages[event["Stage ID"]].append((metrics["Executor Run Time"] / 1000, size))
    return tuple(np.array(stages[max(stages)]).T)


@contextmanager
def _peak_of_executors():
    """Watch the memory of each executor's processes. Shared pages count once."""
    peaks, is_over = defaultdict(int), threading.Event()

    def watch() -> None:
        while not is_over.wait(0.5):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "--executor-id" in process.cmdline():
                        own = [process, *process.children(recursive=True)]
                        size = sum(each.memory_full_info().pss for each in own)
                        peaks[process.pid] = max(peaks[process.pid], size)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        is_over.set()
        thread.join()
