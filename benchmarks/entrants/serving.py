"""The loop that each entrant runs in its own process and environment.

An entrant is a function of ``(task, method, path, min_count)`` that loads the data and returns two
functions: one mines, and one turns that answer into a digest.
"""

import gc
import json
import math
import re
import sys
import time
from pathlib import Path

MIN_CONFIDENCE = 0.8
MODULUS = 2**61
TOP = 100
DEPTH = 4


def read_rows(path):
    return [list(map(int, line.split())) for line in Path(path).read_text().splitlines()]


def digest(patterns, n_rows=math.inf):
    """Sum up ``(items, consequent, count)`` in any order. PyFIM omits what is in every row."""
    number = total = 0
    for items, consequent, count in patterns:
        if count < n_rows:
            number += 1
            total += count * (sum(map(weight, items)) + 3 * sum(map(weight, consequent))) ** 2
    return [number, total % MODULUS]


def read_sequences(path):
    return [[item for item in row if item >= 0] for row in read_rows(path)]


def digest_of_sequences(patterns):
    """Sum up lists of items in any order. effspm gives no counts, and no single items."""
    totals = [sum(i * weight(item) for i, item in enumerate(p, 1)) ** 2 for p in patterns if p[1:]]
    return [len(totals), sum(totals) % MODULUS]


def digest_of_scores(wraccs, n_rows):
    """Sum up the scores of the best subgroups. Which of a tie are kept is free."""
    return [len(wraccs), sum(round(wracc * n_rows**2) for wracc in wraccs)]


def digest_of_subgraphs(patterns):
    """Sum up ``(labels of the edges, count)``. Each miner numbers the vertices in its own way."""
    return digest((labels, (), count) for labels, count in patterns)


def n_graphs_in(path):
    return Path(path).read_text().count("t #")


def weight(item):
    return item * 7919 % 1009 + 1


def rules_in_spmf_file(path):
    for line in Path(path).read_text().splitlines():
        left, right, count = re.match(r"(.*)==>(.*)#SUP: (\d+)", line).groups()
        yield list(map(int, left.split())), list(map(int, right.split())), int(count)


def utilities_in_spmf_file(path):
    for line in Path(path).read_text().splitlines():
        items, utility = re.match(r"([^#]*).*#UTIL: (\d+)", line).groups()
        yield list(map(int, items.split())), (), int(utility)


def kilobytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def serve(entrant):
    """Mine once for each line of input, and report the time and the added peak memory."""
    task, method, path, min_count = sys.argv[1:]
    replies, sys.stdout = sys.stdout, sys.stderr  # some peers print as they work
    mine, to_digest = entrant(task, method, path, int(min_count))
    gc.disable()
    for line in sys.stdin:
        Path("/proc/self/clear_refs").write_text("5")
        before, start = kilobytes("VmRSS"), time.perf_counter()
        answer = mine()
        report = {"seconds": time.perf_counter() - start}
        report["bytes"] = 1024 * (kilobytes("VmHWM") - before)
        report["digest"] = to_digest(answer) if line.strip() == "check" else None
        del answer
        print(json.dumps(report), file=replies, flush=True)
