"""Choosing among mined patterns, before they vote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from patmine.classify.matching import rows_of
from patmine.contrast.claims import claims
from patmine.contrast.groups import Groups
from patmine.contrast.implication import most_general
from patmine.contrast.result import Contrasts
from patmine.core.errors import OptionError, listed, quoted
from patmine.core.run import Run


def _general(found: Contrasts, _: Groups) -> Contrasts:
    """Drop each pattern that implies another of its class."""
    kept, sets = [np.empty(0, np.int64)], found.parts["pattern"]
    for code in np.unique(found.counts["class"]):
        own = np.flatnonzero(found.counts["class"] == code)
        kept.append(own[most_general(sets.take(own), found.vocabulary, Run())])
    return found[np.concatenate(kept)]


def _covering(found: Contrasts, groups: Groups) -> Contrasts:
    """Keep, the strongest first, the patterns that cover a new row of their class."""
    found = found.sort("strength")
    counts = claims(rows_of(groups, found), found.parts["pattern"], found.counts["class"])
    return found[np.flatnonzero(counts.any(axis=1))]


_FILTERS: dict[str, Callable[[Contrasts, Groups], Contrasts]] = {
    "general": _general,
    "covering": _covering,
}


def filtered(found: Contrasts, groups: Groups, by: Any) -> Contrasts:
    """Apply a filter: its name, a condition such as "count >= 5", a function, or None."""
    if by is None or callable(by):
        return found if by is None else by(found)
    if not isinstance(by, str) or (by.isidentifier() and by not in _FILTERS):
        raise OptionError(
            f"`filter=` is {listed(_FILTERS, 'or')}, a condition or a function, not {quoted(by)}."
        )
    return _FILTERS[by](found, groups) if by in _FILTERS else found.filter(by)
