"""rusket, from a sparse matrix or from lists, to its frame."""

import numpy as np
from rusket import FPGrowth, prefixspan
from scipy.sparse import csr_matrix
from serving import digest, digest_of_sequences, read_rows, read_sequences, serve


def entrant(task, method, path, min_count):
    if task == "sequences":
        rows = read_sequences(path)
        return lambda: prefixspan(rows, min_count), lambda f: digest_of_sequences(f["sequence"])
    rows = read_rows(path)
    items = np.concatenate(rows)
    matrix = csr_matrix((np.ones(len(items), bool), items, np.cumsum([0, *map(len, rows)])))
    names = [str(item) for item in range(matrix.shape[1])]

    def mine():
        return FPGrowth(matrix, item_names=names, min_support=(min_count - 0.5) / len(rows)).mine()

    def to_digest(frame):
        pairs = zip(frame["itemsets"], frame["support"], strict=True)
        return digest(((map(int, x), (), round(s * len(rows))) for x, s in pairs), len(rows))

    return mine, to_digest


serve(entrant)
