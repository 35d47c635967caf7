"""The side-by-side races, as a table of ratios."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import geometric_mean

from benchmarks.peers import Entrant
from benchmarks.workloads import TASKS, Task, data_file

OURS = ("patmine:all-cores", "patmine:one-thread")
_SHORT_SECONDS = 0.2  # so short a race is noisy, and cheap to run more often
_HOPELESS = 4  # a peer that is so many times behind another, twice, is not timed again


def race(task: Task, workload: str, repeats: int) -> tuple[int, dict[str, list[dict]]]:
    """Check that all answers agree, then time the entrants in turn. Return each one's reports."""
    name, min_count = workload.split("@")
    with ExitStack() as stack:
        entrants, reports = [], {}
        for entrant_name in (*OURS, *task.peers):
            entrant = Entrant(entrant_name, task.name, data_file(name), min_count)
            entrants.append(stack.enter_context(entrant))
            reports[entrant_name] = [entrant.mine("check")]
        digests = {name: first["digest"] for name, (first,) in reports.items()}
        if len({tuple(digest) for digest in digests.values()}) > 1:
            raise SystemExit(f"The answers to {task.name} on {workload} differ: {digests}")
        is_short = min(best(reports[peer]) for peer in task.peers) < _SHORT_SECONDS
        for repeat in range(repeats * (10 if is_short else 1)):
            fastest_peer = min(best(reports[peer]) for peer in task.peers)
            for entrant in entrants:
                is_behind = best(reports[entrant.name]) > _HOPELESS * fastest_peer
                if entrant.name in OURS or not (repeat and is_behind):
                    reports[entrant.name].append(entrant.mine("time"))
    return digests[OURS[0]][0], reports


def best(reports: list[dict]) -> float:
    return min(report["seconds"] for report in reports)


def as_keywords(query: dict) -> str:
    return ", ".join(f"`{key}={value!r}`" for key, value in query.items()) or "the default"


def timed(work: Callable, repeats: int) -> tuple[float, object]:
    times = []
    for _ in range(repeats + 1):
        start, found = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), found


def ratio_table(group: str, only: list[str], repeats: int) -> Iterator[list[str]]:
    """Yield the rows for one of the groups of workloads that a `Task` has."""
    yield [
        "Task",
        "Workload",
        "Patterns",
        "Fastest peer",
        "Peer s",
        "patmine s",
        "Ratio",
        "One thread",
    ]
    for task in TASKS:
        ratios = []
        for workload in getattr(task, group).split():
            if not all(word in f"{task.name} {workload}" for word in only):
                continue
            patterns, reports = race(task, workload, repeats)
            peer = min(task.peers, key=lambda name: best(reports[name]))
            theirs, ours, single = (best(reports[name]) for name in (peer, *OURS))
            ratios.append((theirs / ours, theirs / single))
            row = [task.name, workload, f"{patterns:,}", peer, f"{theirs:.3g}", f"{ours:.3g}"]
            row += [f"{ratio:.1f}×" for ratio in ratios[-1]]
            print(*row, file=sys.stderr)
            yield row
        if ratios:
            means = (f"**{geometric_mean(column):.1f}×**" for column in zip(*ratios, strict=True))
            yield [f"**{task.name}**", "**geometric mean**", "", "", "", "", *means]
