"""Desbordante's gSpan. Its answer stays in C++ while it is timed."""

import os

import desbordante
from serving import digest_of_subgraphs, n_graphs_in, serve


def entrant(task, method, path, min_count):
    options = {
        "minsup": (min_count - 0.5) / n_graphs_in(path),
        "threads": len(os.sched_getaffinity(0)),
        "output_single_vertices": False,
    }
    miner = desbordante.gspan.algorithms.GSpan()
    miner.load_data(graph_database=path, **options)

    def to_digest(_):
        return digest_of_subgraphs(
            ([edge.label for edge in found.edge_list.get_edges()], found.support)
            for found in miner.get_frequent_subgraphs()
        )

    return lambda: miner.execute(**options), to_digest


serve(entrant)
