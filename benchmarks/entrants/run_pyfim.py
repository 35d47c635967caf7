"""PyFIM, from lists of integers to its list of tuples."""

from functools import partial

import fim
from serving import MIN_CONFIDENCE, digest, read_rows, serve

TARGETS = {"frequent": "s", "closed": "c", "maximal": "m", "generator": "g"}


def entrant(task, method, path, min_count):
    rows = read_rows(path)
    mine = partial(getattr(fim, method), rows, supp=-min_count)
    if task == "counted":
        omitted = 2 ** len(set(rows[0]).intersection(*rows)) - 1
        return partial(mine, report="#"), lambda sizes: [round(sum(sizes.values())) + omitted, 0]
    if task == "rules":
        mine = partial(mine, target="r", mode="o", zmin=2, conf=100 * MIN_CONFIDENCE, report="a")
        return mine, lambda rules: digest(((x, [y], a) for y, x, a in rules), len(rows))
    mine = partial(mine, target=TARGETS[task], report="a")
    return mine, lambda sets: digest(((x, (), a) for x, a in sets), len(rows))


serve(entrant)
