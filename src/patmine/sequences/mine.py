"""The public miners of sequential patterns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from patmine.core.catalogue import algorithm_for, first_kind
from patmine.core.errors import OptionError
from patmine.core.options import choice, takes_keywords_of
from patmine.io.sequences import read_sequences
from patmine.patterns.stream import PatternStream
from patmine.query.items import Items
from patmine.query.job import PlainKind
from patmine.query.question import Preference
from patmine.sequences.contrast.job import ContrastJob, plan_contrasts
from patmine.sequences.contrast.kinds import ContrastKind
from patmine.sequences.job import Job, asked_of, plan_plain
from patmine.sequences.result import SequencePatterns, SequentialPatterns
from patmine.sequences.saturation import is_saturated

_ADVICE = "Raise `min_support=`, lower `max_size=` or `max_gap=`, or keep the best with `top=`."
SATURATED = (
    "With any gaps, too many patterns are in nearly every sequence, so none is allowed. "
    "`max_gap=` sets another limit."
)
OF_CONTRASTS = ["positive", "alpha", "correction", "permutations", "diverse", "iterations"]
OF_CONTRASTS += ["min_growth", "min_conditional_growth", "max_other_support", "min_chi_squared"]
OF_CONTRASTS += ["counting", "min_density", "min_score", "max_deviation", "per_sequence"]


def plan_sequences(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: PlainKind | ContrastKind | Literal["auto"] = "auto",
    min_gap: int | None = None,
    max_gap: int | None = None,
    min_delay: Any = None,
    max_delay: Any = None,
    window: Any = None,
    starts_with: Items | None = None,
    ends_with: Items | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    min_size: int | None = None,
    max_size: int | Literal["auto"] | None = "auto",
    where: str | None = None,
    attributes: Any = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    with_ties: bool = False,
    skyline: str | Iterable[str] | None = None,
    delta: float | None = None,
    prefer: str | Preference | None = None,
    target: str | Iterable[Any] | None = None,
    positive: Any = None,
    alpha: float | Literal["auto"] | None = "auto",
    correction: Literal["bonferroni", "tarone", "westfall-young"] = "bonferroni",
    permutations: int | None = None,
    diverse: bool | Literal["auto"] | None = "auto",
    min_growth: float | None = None,
    min_conditional_growth: float | None = None,
    max_other_support: float | None = None,
    min_chi_squared: float | None = None,
    counting: Literal["presence", "non-overlapping", "all-occurrences"] = "presence",
    min_density: float | None = None,
    gaps: str | Sequence[Any] | None = None,
    delays: str | Sequence[Any] | None = None,
    min_score: float | None = None,
    max_deviation: float | None = None,
    per_sequence: int | None = None,
    algorithm: str = "auto",
    iterations: int | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Job[SequentialPatterns] | ContrastJob:
    """Check a query for sequential patterns.

    Parameters
    ----------
    data
        Sequences, or anything that `read_sequences` understands with no options.
    min_support
        The least share of the sequences, or of a class's, that hold a pattern.
    min_count
        The least number of sequences, or of a class's, that hold a pattern.
    kind
        All frequent patterns; closed ones, which lose sequences when anything is added; maximal
        ones; or generators. With classes, subgroups are the best few contrasts, and the later kinds
        give all that meet their definition. "auto" is subgroup with classes, and else frequent, but
        closed in the default answer.
    target
        The column of classes to contrast. In Python, also the classes themselves.
    positive
        The one class to set apart from the rest. By default each in turn, or the outcome.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern. By default 4 for subgroups and covering rules, and no limit
        for the other kinds. With None, there is no limit.
    top
        Keep only so many of the best, or of each class's. With None, keep all.
    alpha
        The chance that any contrast in the answer is a fluke. By default 0.05 for subgroups. With
        None, contrasts need not be significant.
    correction
        How p-values are adjusted for all the patterns that could have been found.
    permutations
        The shuffles of the westfall-young correction. By default 199.
    diverse
        Keep only contrasts in which every item matters, and that add to the better ones. By default
        for subgroups.
    min_growth
        The least ratio of a pattern's support in the class to that in the other sequences. By
        default 2 for emerging and conditional patterns.
    min_conditional_growth
        For conditional patterns, the least growth among the sequences that hold any part of one.
        By default 1.5.
    max_other_support
        For minimal distinguishing patterns, the most support in the other sequences. By default 0.
    min_chi_squared
        For emerging patterns, grow none whose last item changes the counts by less. This loses
        patterns.
    counting
        Whether a sequence supports a contrast if it has it at all, or if the density of its
        non-overlapping occurrences, or of all of them, is above `min_density=`.
    min_density
        Non-overlapping occurrences for each event, or occurrences for each tuple of positions.
    gaps
        Ranges of skipped events, like "0..1, 2..5". Each step of a contrast chooses one.
    delays
        Ranges of time, like "0..1h, 1h..7d". Each step of a contrast chooses one.
    min_score
        For the location kinds, the share of each side that a pattern's first place must tell
        apart. By default 0.5.
    max_deviation
        For those kinds, the greatest standard deviation of that place within a side.
    per_sequence
        For covering rules, how many to keep for each sequence. By default 1.
    algorithm
        The search to run. "auto" is the tuned engine. "gsp", "spade", "prefixspan" and "clospan"
        give the same answer. "seqscout", "mcts-extent" and "gepdsp" try only some contrasts.
    iterations
        The patterns that those three try for each class.
    seed
        Decides all that is left to chance.
    """
    given, data = dict(locals()), read_sequences(data, target=target)
    contrast_kinds = get_args(ContrastKind)
    if choice("kind", kind, ["auto", *get_args(PlainKind), *contrast_kinds]) == "auto":
        own = first_kind("sequences", algorithm) or "auto"
        kind = "subgroup" if own == "auto" and data.classes is not None else own  # type: ignore[assignment]
    source = algorithm_for("sequences", algorithm, None if kind == "auto" else kind)
    asked = asked_of(data, given, _ADVICE, kind=kind)
    of_contrasts = {name: given[name] for name in OF_CONTRASTS}
    if kind in contrast_kinds:
        return plan_contrasts(
            asked, of_contrasts, algorithm, None if algorithm == "auto" else source, seed
        )
    for name, value in (of_contrasts | {"gaps": gaps, "delays": delays}).items():
        if value not in (None, "auto", "bonferroni", "presence"):
            raise OptionError(
                f"`{name}=` is for contrasts, which need classes and their own `kind=`."
            )
    job = plan_plain(asked, SequentialPatterns)
    if algorithm != "auto":
        return replace(
            job, hunt=replace(job.hunt, source=source, is_partial=algorithm == "clospan")
        )
    is_default = kind == top == "auto" and job.hunt.kind == "closed"
    if is_default and not asked.limits and is_saturated(job.hunt):
        job = plan_plain(asked._replace(limits={"max_gap": 0}), SequentialPatterns)
        job.hunt.empty.origin.remarks.append(SATURATED)
    return job


@takes_keywords_of(plan_sequences)
def mine_sequences(job: Job[SequentialPatterns] | ContrastJob) -> SequencePatterns:
    """Find the events that follow each other in many sequences, or that set a class apart.

    With no threshold and no `top`, the answer is the 50 most frequent closed patterns of two or
    more events. With classes, it is the 10 best for each class that are significant and tell
    different stories.

    Examples
    --------
    >>> found = mine_sequences(["axb", "abab", "ba"], min_count=2, min_size=2)
    >>> [(row["pattern"], row["count"]) for row in found]
    [([['a'], ['b']], 2), ([['b'], ['a']], 2)]
    """
    return job.collect()


@takes_keywords_of(plan_sequences)
def stream_sequences(job: Job[SequentialPatterns] | ContrastJob) -> PatternStream[Any]:
    """Find the patterns of `mine_sequences` a batch at a time, to save or scan a large answer."""
    return job.stream()
