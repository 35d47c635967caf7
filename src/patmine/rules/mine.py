"""The public rule miners."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal, get_args

from patmine.core.catalogue import algorithm_for
from patmine.core.errors import OptionError
from patmine.core.options import (
    choice,
    fraction,
    least_count,
    takes_keywords_of,
    whole_number,
)
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.io.attributes import read_attributes
from patmine.io.baskets import read_baskets
from patmine.itemsets.filtered import job_for
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.result import Itemsets
from patmine.itemsets.settings import RARE_KINDS
from patmine.patterns.origin import Origin
from patmine.patterns.stream import PatternStream, finished
from patmine.query.items import Items
from patmine.query.question import Preference, Question
from patmine.rules.beliefs import Beliefs
from patmine.rules.job import RuleJob
from patmine.rules.levels import Thresholds
from patmine.rules.query import PAIRS, SEARCHED, Kind, RuleQuery, with_columns
from patmine.rules.result import COLUMNS, NegativeRules, Rules
from patmine.rules.scope import Scope
from patmine.rules.sources import as_baskets
from patmine.rules.space import correction_for

_DEFAULT_TOP, _DEFAULT_MAX_SIZE, _DEFAULT_ALPHA = 50, 4, 0.05
_ADVICE = (
    "Raise `min_support=` or `min_confidence=`, lower `max_size=`, name items with "
    "`must_contain=`, or keep the best with `top=`."
)
_DEFAULT = "No threshold was given, so these are the best few. `min_support=` asks for all rules."


def plan_rules(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0,
    kind: Kind | Literal["auto"] = "auto",
    alpha: float | Literal["auto"] | None = "auto",
    diverse: bool | Literal["auto"] | None = "auto",
    where: str | None = None,
    attributes: Any = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    with_ties: bool = False,
    skyline: str | Iterable[str] | None = None,
    delta: float | None = None,
    prefer: str | Preference | None = None,
    max_consequent: int | Literal["auto"] | None = "auto",
    antecedent: Items | None = None,
    consequent: Items | None = None,
    min_size: int = 2,
    max_size: int | Literal["auto"] | None = "auto",
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    max_exceptions: int | None = None,
    epsilon: float | None = None,
    beliefs: Any = None,
    taxonomy: Any = None,
    levels: Literal["cross", "same"] = "cross",
    min_supports: Thresholds | None = None,
    min_counts: Thresholds | None = None,
    frequent_parents: bool = False,
    tolerance: float | None = None,
    min_interest: float | None = None,
    dimensions: Literal["any", "single", "inter", "hybrid"] = "any",
    max_interval_support: float | None = None,
    algorithm: str = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> RuleJob:
    """Check a query for rules.

    Parameters
    ----------
    data
        Baskets, a table, anything that `read_baskets` understands with no options, or mined
        itemsets.
    min_confidence
        The least share of the baskets with the antecedent that hold the consequent too.
    kind
        All frequent rules; productive ones, which beat every simpler rule; the simplest for a
        class; a basis; negative rules or pairs; or the stated beliefs. "auto" is frequent, but
        productive with no threshold.
    alpha
        The chance that any rule in the answer is a fluke. By default 0.05 with no threshold. With
        None, rules need not be significant.
    diverse
        Keep only the best of the rules that split the same items and, with `alpha=`, only rules in
        which every item matters. By default with no threshold.
    max_consequent
        The most items in a consequent, or None for any number. By default 1, but any in a basis.
    antecedent
        The items, or a table's columns, allowed in an antecedent.
    consequent
        The items, or a table's columns, allowed in a consequent.
    max_exceptions
        The most baskets that hold the antecedent but not the consequent.
    epsilon
        What the measure of a negative pair must be below. By default 0.01.
    beliefs
        Rules that you expect: a table of antecedent, consequent and confidence.
    tolerance
        Drop a rule if one about its ancestors predicts its support and confidence to this share.
    min_interest
        Keep a rule only if its support or confidence is so many times what its ancestors predict.
    dimensions
        Whether a rule has a single attribute, none twice (inter), or several (hybrid).
    max_interval_support
        Also join neighbouring bins of a number into intervals, of up to this share of the rows.
    """
    algorithm_for("itemsets", algorithm)
    mined = data if isinstance(data, Itemsets) else None
    has_threshold = any(
        x is not None for x in (mined, min_support, min_count, min_supports, min_counts)
    )
    if kind == "auto":
        kind = "frequent" if has_threshold else "productive" if beliefs is None else "stated"
    choice("kind", kind, get_args(Kind))
    is_default = not has_threshold and kind in SEARCHED
    chooses = skyline is not None or prefer is not None
    if top == "auto":
        top = _DEFAULT_TOP if is_default and not chooses else None
    if alpha == "auto":
        alpha = _DEFAULT_ALPHA if is_default else None
    alpha = None if alpha is None else fraction("alpha", alpha, allow_zero=False)
    diverse = is_default and not chooses if diverse == "auto" else bool(diverse)
    if by is None and not chooses:
        by = "unexpectedness" if beliefs is not None else "leverage" if top else None
    min_size = max(whole_number("min_size", min_size, 0), 2)

    scope = Scope(
        taxonomy,
        levels,
        min_supports,
        min_counts,
        frequent_parents,
        tolerance,
        min_interest,
        dimensions,
        max_interval_support,
    )
    is_split = kind in SEARCHED and not scope.is_mixed
    if diverse and chooses:
        raise OptionError("`diverse=True` follows one ranking, so it takes `by=` and `top=` alone.")
    if kind == "stated" and beliefs is None:
        raise OptionError('`kind="stated"` needs `beliefs=`.')
    if alpha and (kind == "stated" or "negative" in kind):
        raise OptionError(f"`alpha=` is not for {kind} rules.")
    if mined is not None and not is_split:
        raise OptionError("Mine these rules from the baskets, not from itemsets.")
    if algorithm != "auto" and not (is_split and has_threshold):
        raise OptionError(
            f'`algorithm="{algorithm}"` lists frequent sets, which this query does not.'
        )
    scope.check(kind, has_threshold)

    baskets, origin = _source(data)
    if mined is not None:
        min_support, min_count = None, _threshold_within(origin, min_support, min_count)
    elif min_support is None and min_count is None and (is_default or kind == "stated"):
        min_count = 1
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    run.stopped_by = origin.stopped_by
    setting = scope.applied(baskets, min_support, min_count, run)
    baskets = setting.baskets
    if max_size == "auto":
        required: Any = (
            [] if must_contain is None else baskets.codes_of(must_contain, "must_contain")
        )
        must_contain = baskets.vocabulary.names.gather(required).to_list() or None
        max_size = max(_DEFAULT_MAX_SIZE, min_size, len(required)) if is_default else None
    sets = ItemsetQuery.parse(
        baskets,
        min_count=setting.min_count,
        min_size=min_size,
        max_size=max_size,
        must_contain=must_contain,
        only=with_columns(only, baskets),
        exclude=with_columns(exclude, baskets),
    )
    query = RuleQuery.parse(
        baskets,
        replace(sets, allowed=sets.allowed & setting.allowed),
        setting.mixing,
        kind=kind,
        min_confidence=min_confidence,
        max_consequent=max_consequent,
        antecedent=antecedent,
        consequent=consequent,
        max_exceptions=max_exceptions,
        epsilon=epsilon,
    )
    result_type = NegativeRules if kind == "negative" else Rules
    question = Question.parse(
        result_type.fact_names,
        where=where,
        top=top,
        # Logarithms tell apart the p-values that are too small for a float.
        by="log10_p" if by == "p_value" else by,
        with_ties=with_ties,
        skyline=skyline,
        delta=delta,
        prefer=prefer,
    )

    correction = cache(partial(correction_for, baskets, query))
    keywords = {f"itemsets_{key}": v for key, v in origin.query.items()} | query.keywords
    keywords |= setting.keywords | question.keywords
    keywords |= {k: v for k, v in [("alpha", alpha), ("diverse", diverse)] if v}
    origin = replace(
        origin,
        query=keywords,
        ranking=[score.text for score in question.scores]
        or [kind.replace("negative", "")] * (kind in PAIRS),
        remarks=[_DEFAULT] * (is_default and top is not None) + setting.remarks,
        n_tests=correction().n_tests if alpha else None,
    )
    shown = [*COLUMNS, *["kulczynski", "imbalance_ratio"] * (kind in PAIRS)]
    shown += (
        ["belief"] * (beliefs is not None)
        + question.shown
        + ["p_value", "p_adjusted"] * bool(alpha)
    )
    none = replace(
        result_type.none(baskets.vocabulary, origin, baskets if mined is None else mined.data),
        measures=tuple(dict.fromkeys(shown)),
        attributes=None if attributes is None else read_attributes(attributes, baskets.vocabulary),
        correction=correction,
        beliefs=None if beliefs is None else Beliefs.read(beliefs, baskets),
    )
    is_plain = is_split and kind == "frequent" and max_exceptions is None and not alpha
    is_plain &= not (question.selects or question.clauses)
    is_searched = mined is None and algorithm == "auto" and not is_plain
    job = job_for(baskets, query.itemsets, run, algorithm)
    return RuleJob(
        query,
        job,
        mined,
        question,
        alpha,
        diverse,
        none,
        is_searched,
        setting.tests,
        setting.siftings,
    )


def _source(data: Any) -> tuple[Baskets, Origin]:
    if isinstance(data, Itemsets):
        return as_baskets(data), replace(data.origin, why_empty=None)
    baskets = read_baskets(data)
    return baskets, Origin({}, len(baskets))


def _threshold_within(mined: Origin, min_support: float | None, min_count: int | None) -> int:
    if mined.evaluated:
        raise OptionError("Mine rules from the itemsets as they were mined, then evaluate those.")
    least: int = mined.query["min_count"]
    if mined.query["kind"] in RARE_KINDS:
        least = mined.query.get("min_rare_count") or 1
    if min_support is None and min_count is None:
        return least
    asked = least_count(min_support, min_count, mined.n_rows)
    if asked < least:
        raise OptionError(
            f"The itemsets were mined at a count of {least:,}, so they cannot give the rules at "
            f"{asked:,}. Mine the rules from the baskets."
        )
    return asked


@takes_keywords_of(plan_rules)
def mine_rules(job: RuleJob) -> Rules:
    """Find the rules "baskets that hold these items also hold those".

    With a threshold, the answer is every rule that passes. With none, it is the best 50 by
    leverage, of up to 4 items, that are productive and significant, with one rule for each set of
    items. The threshold and the limits on size and items apply to both sides together.

    Examples
    --------
    >>> rules = mine_rules([["tea", "jam"], ["tea"], ["egg"]], min_count=1, min_confidence=0.8)
    >>> [(rule["antecedent"], rule["consequent"], rule["lift"]) for rule in rules]
    [(['jam'], ['tea'], 1.5)]
    """
    job.run.advice += " `stream_rules` writes rules to a file."
    return finished(job.collect(), job.run, job.why_empty)


@takes_keywords_of(plan_rules)
def stream_rules(job: RuleJob) -> PatternStream[Rules]:
    """Find the rules of `mine_rules` a batch at a time, to save or scan a large answer."""
    return PatternStream(job.batches(paced=True), job.run, job.why_empty)
