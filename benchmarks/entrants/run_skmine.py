"""scikit-mine's SLIM, from lists to its code table. The digest is the table's patterns."""

from serving import read_rows, serve
from skmine.itemsets import SLIM


def entrant(task, method, path, min_count):
    rows = read_rows(path)
    return lambda: SLIM().fit(rows), lambda fitted: [[*map(int, s)] for s in fitted.codetable_]


serve(entrant)
