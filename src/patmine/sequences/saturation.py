"""Telling in good time that the default answer is out of reach.

Long sequences of few items, such as DNA, share so many patterns by chance that no search could list
the closed ones. The test counts work and not time, so its outcome is the same on every machine.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from patmine.core.sorting import LOW
from patmine.sequences.engine.search import Brood
from patmine.sequences.hunt import Hunt
from patmine.sequences.scope import Scope

_REPEATS = 4  # a sequence has a typical item at least so often, before there is cause to test
_MOST_WORK = 10**8  # a pattern costs its count, and ten sequences' lengths for its test of closure


class _TooMuch(Exception):
    pass


def is_saturated(hunt: Hunt[Any]) -> bool:
    """Say whether the most frequent closed patterns take more than a few seconds to find."""
    data, work = hunt.ground.data, [0]
    shares = data.events.item_counts / max(len(data.rows.values), 1)
    length = len(data.rows.values) // max(len(data), 1)
    if length * (shares @ shares) < _REPEATS:
        return False

    def spend(brood: Brood, _: Brood) -> None:
        work.append(int((brood.tallies & LOW).sum()) + 10 * length * len(brood.tallies))
        if sum(work) > _MOST_WORK:
            raise _TooMuch

    scope = Scope.of_all(hunt.scope.max_size, hunt.scope.allowed)
    closed = replace(hunt.asking(), scope=scope, checks=(spend,))
    most, lacking, enough = int(data.item_counts.max()), 0, hunt.question.top or 0
    try:
        # Each threshold is searched whole, so its work does not depend on the threads.
        while hunt.run.may_go_on():
            found = replace(closed, min_count=max(most - lacking, 1)).collect()
            if lacking + 1 >= most or np.count_nonzero(found.column("size") > 1) >= enough:
                break
            lacking = 2 * lacking + 1
    except _TooMuch:
        return True
    return False
