"""Things on upper floors that lower floors reach by name, imported when first used."""

import pkgutil
from typing import Any, NamedTuple

from patmine.core.options import choice


class Algorithm(NamedTuple):
    """A way to search, which `algorithm=` chooses."""

    name: str
    result: str
    paper: str
    implementation: str


RESULTS = {
    "itemsets": "patmine.itemsets.result:Itemsets",
    "rules": "patmine.rules.result:Rules",
}

ALGORITHMS = (
    Algorithm(
        "auto",
        "itemsets",
        "after Eclat (Zaki 2000) and LCM (Uno et al. 2004)",
        "patmine.itemsets.engine.task:Search",
    ),
)


def result_class(name: str) -> Any:
    """Return the class of a stored result."""
    return pkgutil.resolve_name(RESULTS[name])


def algorithm_for(result: str, name: str) -> Any:
    """Return the implementation of one of the algorithms that give `result`."""
    known = {row.name: row.implementation for row in ALGORITHMS if row.result == result}
    return pkgutil.resolve_name(known[choice("algorithm", name, known)])
