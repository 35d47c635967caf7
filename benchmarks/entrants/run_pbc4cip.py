"""The PBC4cip package, from a pandas frame to a fitted classifier."""

import pandas as pd
from PBC4cip import PBC4cip
from serving import serve


def entrant(task, method, path, trees):
    frame = pd.read_csv(path)
    table, classes = frame.iloc[:, :-1], frame.iloc[:, -1:]
    return lambda: PBC4cip(tree_count=trees).fit(table, classes), len


serve(entrant)
