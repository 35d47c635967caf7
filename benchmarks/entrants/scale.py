"""Print the best seconds to read and to mine a file, the first run's, and the added bytes."""

import json
import sys
import time
from pathlib import Path

from serving import kilobytes

import patmine as pm

path, repeats = sys.argv[1], int(sys.argv[2])


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


pm.mine_rules([[1, 2]], min_count=1).to_polars()
Path("/proc/self/clear_refs").write_text("5")
before = kilobytes("VmRSS")
readings = [timed(lambda: len(pm.read_baskets(path)))[1] for _ in range(repeats)]
baskets, reading = timed(lambda: pm.read_baskets(path))
minings = [
    timed(lambda: pm.mine_itemsets(baskets, min_support=0.001).to_polars())[1]
    for _ in range(repeats + 1)
]
added = 1024 * (kilobytes("VmHWM") - before)
print(json.dumps([min(reading, *readings), min(minings), readings[0] + minings[0], added]))
