"""patmine, from `Baskets` to a Polars frame. Against SPMF, from a file to a file."""

from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from serving import (
    DEPTH,
    MIN_CONFIDENCE,
    TOP,
    digest,
    digest_of_scores,
    digest_of_sequences,
    digest_of_subgraphs,
    rules_in_spmf_file,
    serve,
    utilities_in_spmf_file,
)

import patmine as pm

RANKINGS = {
    "top-area": {"top": TOP, "by": "area", "with_ties": True, "kind": "closed"},
    "skyline": {"skyline": ["count", "area"]},
}


def subgroups(path, top, threads):
    import pandas as pd

    frame = pd.read_csv(path)
    plain = {"top": top, "max_size": DEPTH, "alpha": None, "diverse": False, "threads": threads}
    return (
        lambda: pm.mine_contrasts(frame, target="y", positive="pos", **plain).to_polars(),
        lambda best: digest_of_scores(best["wracc"], len(frame)),
    )


def sequences(path, min_count, threads):
    data = pm.read_sequences(path)
    return (
        lambda: pm.mine_sequences(data, min_count=min_count, threads=threads).to_polars(),
        lambda found: digest_of_sequences([e for (e,) in p] for p in found["pattern"].to_list()),
    )


def subgraphs(path, min_count, threads):
    data = pm.read_graphs(path)

    def to_digest(found):
        labels = found["edges"].list.eval(pl.element().struct.field("label"))
        return digest_of_subgraphs(zip(labels.to_list(), found["count"], strict=True))

    return lambda: pm.mine_subgraphs(
        data, min_count=min_count, threads=threads
    ).to_polars(), to_digest


def entrant(task, method, path, min_count):
    if task == "subgraphs":
        return subgraphs(path, min_count, 1 if method == "one-thread" else None)
    if task == "sequences":
        return sequences(path, min_count, 1 if method == "one-thread" else None)
    if task == "subgroups":
        return subgroups(path, min_count, 1 if method == "one-thread" else None)
    baskets, out = pm.read_baskets(path), Path(folder) / "patterns.spmf"
    options = {"min_count": min_count, "threads": 1 if method == "one-thread" else None}
    rule_options = {"min_confidence": MIN_CONFIDENCE, **options}
    # Load the compiled code, as a peer's import does.
    pm.mine_rules([[1, 2]], min_count=1).to_polars()

    def to_digest(frame):
        consequents = frame["consequent"].to_list() if task == "rules" else repeat(())
        return digest(
            zip(frame[:, 0].to_list(), consequents, frame["count"], strict=False), len(baskets)
        )

    def with_threshold_checked(frame):
        assert frame["count"].min() == min_count, "the peer could have a higher threshold"
        return to_digest(frame)

    if task in RANKINGS:
        question = RANKINGS[task] | {"threads": options["threads"]}
        return lambda: pm.mine_itemsets(baskets, **question).to_polars(), with_threshold_checked
    if task == "utility":
        question = {"min_utility": min_count, "threads": options["threads"]}
        return (
            lambda: pm.stream_itemsets(path, **question).save(out),
            lambda _: digest(utilities_in_spmf_file(out)),
        )
    if task == "counted":
        return lambda: pm.count_itemsets(baskets, **options), lambda count: [count, 0]
    if task == "rules":
        return lambda: pm.mine_rules(baskets, **rule_options).to_polars(), to_digest
    if task == "any-rules":
        return (
            lambda: pm.stream_rules(path, max_consequent=None, **rule_options).save(out),
            lambda _: digest(rules_in_spmf_file(out), len(baskets)),
        )
    return lambda: pm.mine_itemsets(baskets, kind=task, **options).to_polars(), to_digest


with TemporaryDirectory() as folder:
    serve(entrant)
