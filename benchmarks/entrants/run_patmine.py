"""patmine, from `Baskets` to a Polars frame. Against SPMF, from a file to a file."""

from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from serving import MIN_CONFIDENCE, digest, rules_in_spmf_file, serve

import patmine as pm


def entrant(task, method, path, min_count):
    baskets, out = pm.read_baskets(path), Path(folder) / "rules.spmf"
    options = {"min_count": min_count, "threads": 1 if method == "one-thread" else None}
    rule_options = {"min_confidence": MIN_CONFIDENCE, **options}
    # Load the compiled code, as a peer's import does.
    pm.mine_rules([[1, 2]], min_count=1).to_polars()

    def to_digest(frame):
        consequents = frame["consequent"].to_list() if task == "rules" else repeat(())
        return digest(
            zip(frame[:, 0].to_list(), consequents, frame["count"], strict=False), len(baskets)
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
