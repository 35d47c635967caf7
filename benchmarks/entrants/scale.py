"""Print the seconds and added peak bytes of reading, and of mining, a file of baskets."""

import json
import sys
import time
from pathlib import Path

from serving import kilobytes

import patmine as pm

pm.mine_rules([[1, 2]], min_count=1).to_polars()
Path("/proc/self/clear_refs").write_text("5")
before, start = kilobytes("VmRSS"), time.perf_counter()
baskets = pm.read_baskets(sys.argv[1])
read = time.perf_counter()
found = pm.mine_itemsets(baskets, min_support=0.001).to_polars()
print(json.dumps([read - start, time.perf_counter() - read, 1024 * (kilobytes("VmHWM") - before)]))
