"""The corrections for many tests that look at the data: Tarone's, and Westfall and Young's."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from patmine.contrast.engine.judge import ANY
from patmine.contrast.engine.rows import Rows
from patmine.contrast.engine.task import Aim, Found, search
from patmine.contrast.facts import CAUTIOUS_P
from patmine.contrast.groups import Groups
from patmine.contrast.hunt import Hunt
from patmine.core.run import Run
from patmine.query.question import Question
from patmine.query.significance import Correction, Testable


def tarone(hunts: list[Hunt], alpha: float) -> Correction:
    """Count only the patterns with enough rows to be significant at all."""
    first = hunts[0]
    groups, run = first.counter.rows.groups, first.run
    testable = Testable(len(groups.codes), [groups.sizes[h.aim.target] for h in hunts], alpha)
    as_one = replace(groups, names=[None], codes=np.zeros_like(groups.codes))
    rows = Rows(as_one, first.empty.vocabulary, run)
    question = Question.parse(first.empty.fact_names)
    aim = Aim(0, question, first.aim.allowed, first.aim.max_size)

    def add(found: Found) -> None:
        testable.add(found.entries["a"])
        aim.least_count = testable.least_count

    list(search(rows, aim, lambda found: found, add, run, with_cube=False))
    return Correction.flat(testable.n_tests)


def westfall_young(
    hunts_of: Callable[[Groups, Run], list[Hunt]], first: Hunt, shuffles: int, seed: int
) -> Correction:
    """Find the least p-value of all patterns and classes, in each shuffle of the classes."""
    groups = first.counter.rows.groups
    # By Welch's test alone, nearly every shuffle has a few equal values with a p of 0.
    p = CAUTIOUS_P if groups.is_numeric else "p_value"
    measure = f"-{p}" if groups.is_numeric else "log10_p"
    question = Question.parse(first.empty.fact_names, top=1, by=measure)

    def least_p(random: np.random.Generator, run: Run) -> float:
        hunts = hunts_of(groups.shuffled(random), run)
        plain = (replace(hunt, keep=None, candidates=None) for hunt in hunts)
        found = (hunt.asking(question, rule=ANY, most_other=None).collect() for hunt in plain)
        return float(min(best.column(p).min(initial=1) for best in found))

    return first.counter.correction.by_shuffles(least_p, shuffles, seed, first.run)
