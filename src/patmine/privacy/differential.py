"""Differentially private top-k itemsets (after Bhaskar et al. 2010) and contrasts."""

import math
from itertools import chain, combinations
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, near_matches, quoted
from patmine.core.limits import MOST_PRIVATE_CANDIDATES
from patmine.core.options import choice, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.io.baskets import read_baskets
from patmine.io.encode import trimmed
from patmine.itemsets.ranked import Found
from patmine.patterns.origin import Origin
from patmine.privacy.budget import Budget
from patmine.privacy.public import (
    KEYWORDS,
    Domain,
    cells_of,
    meeting,
    over_items,
    public_domains,
    public_items,
    rows_to_use,
    typed,
)
from patmine.privacy.result import PrivateContrasts, PrivateItemsets

_FEW_SETS = 20_000  # OpenDP's selection takes a microsecond for each set and each draw
_WEIGHT = 1000  # of the two classes together in a score, which is an integer


@with_keywords(KEYWORDS)
def mine_private_itemsets(
    data: Any,
    *,
    items: Any,
    epsilon: float,
    top: int = 20,
    min_size: int = 1,
    max_size: int = 3,
    person: Any = None,
    max_rows: int = 1,
) -> PrivateItemsets:
    """Find about the commonest itemsets, with epsilon-differential privacy.

    Adding or removing one person's baskets changes the chance of any result by a factor of at most
    exp(epsilon). That holds for the baskets as they were read, if every keyword was chosen without
    looking at them. It does not cover the time that the call takes, or the reader's messages,
    or what a reader judges from all lines. Lists of texts leave it nothing to judge.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` takes. Items that are not public are ignored.
    top
        The number of itemsets. The noise grows with it.
    min_size
        The fewest items in a set.
    max_size
        The most items in a set.
    person
        One of the columns in `basket=`, which says whose basket it is. In Python, also a value for
        each basket. By default each basket is a person.

    Examples
    --------
    >>> baskets = [["tea", "jam"]] * 900 + [["tea"]] * 900
    >>> found = mine_private_itemsets(baskets, items=["egg", "jam", "tea"], epsilon=1, top=1)
    >>> found[0]["pattern"], abs(found[0]["count"] - 1800) < 100
    (['tea'], True)
    """
    vocabulary, read = public_items(items), read_baskets(data)
    query = _query(epsilon, top, min_size, max_size, max_rows)
    budget, sizes = Budget(epsilon, query["max_rows"]), range(min_size, query["max_size"] + 1)
    baskets = over_items(read, vocabulary).take(
        rows_to_use(_people(read, person), max_rows, len(read))
    )
    # Each item of a common set is at least as common as the set.
    codes, wanted, left = np.arange(len(vocabulary)), query["top"] * sizes[0], 1.0
    wanted = max(wanted, min(sizes[-1], len(codes)))
    _check_few(_number_of_sets(min(wanted, len(codes)), sizes), "`top=` or `max_size=`")
    if _number_of_sets(len(codes), sizes) > _FEW_SETS and wanted < len(codes) and sizes[-1] > 1:
        left = 0.85
        codes = np.sort(budget.best(baskets.item_counts, wanted, 1 - left, 1, only_rise=True))
    candidates = Ragged.concatenate([_ragged(codes[_all_sets(len(codes), size)]) for size in sizes])
    if not len(candidates):
        raise OptionError("`min_size=` is more than the number of items.")
    counts = cover_counts(baskets, candidates, Run(progress=False))
    chosen = budget.best(counts, query["top"], 0.6 * left, 1, only_rise=True)
    noisy = budget.noisy(counts[chosen], 0.4 * left, len(chosen))
    facts = {"count": np.maximum(noisy, 0)}
    sets = _coded(candidates.take(chosen), vocabulary)
    return PrivateItemsets(sets, facts, vocabulary, _origin(query), ("count",)).sort()


@with_keywords(KEYWORDS)
def mine_private_contrasts(
    data: Any,
    *,
    target: str,
    positive: Any,
    epsilon: float,
    domains: Any = None,
    cuts: Any = None,
    top: int = 10,
    max_size: int = 2,
    by: Literal["wracc", "difference"] = "wracc",
    person: Any = None,
    max_rows: int = 1,
    decimal: Literal[".", ","] = ".",
) -> PrivateContrasts:
    """Find about the best patterns for one class, with epsilon-differential privacy.

    Adding or removing one person's rows changes the chance of any result by a factor of at most
    exp(epsilon). That holds for the rows as they were read, if every keyword was chosen without
    looking at them. It does not cover the time that the call takes, or the reader's messages.

    Parameters
    ----------
    data
        A file or a frame. A cell that is not among the public values meets no condition.
    target
        The column of classes. A row with a blank there is not used.
    positive
        The class to describe, against all others.
    top
        The number of patterns. The noise grows with it.
    max_size
        The most conditions in a pattern.
    by
        What to select by: WRAcc, or the rows of the class less the other rows.
    """
    described = public_domains(domains, cuts)
    query: dict[str, Any] = {"target": target}
    query |= _query(epsilon, top, 1, max_size, max_rows)
    query["by"] = choice("by", by, ("wracc", "difference"))
    if target.lower() in (domain.column.lower() for domain in described):
        raise OptionError("The target makes no conditions, so leave it out of the domains.")
    whose = [person] if isinstance(person, str) else []
    cells = cells_of(data, [target, *whose, *(domain.column for domain in described)])
    budget, classes = Budget(epsilon, query["max_rows"]), cells[target]
    if person is None and isinstance(data, Table) and data.id_columns:
        person = data.ids
    rows = rows_to_use(cells[person] if whose else person, max_rows, len(classes))
    rows = rows[trimmed(classes.cast(pl.String)).is_not_null().to_numpy()[rows]]
    is_target = Domain(target, (typed(positive),), False).places_of(classes, decimal)[rows] == 0
    baskets, candidates = _candidates(cells, described, query["max_size"], decimal)
    sides = rows[is_target], rows[~is_target]
    a, b = (cover_counts(baskets.take(own), candidates, Run(progress=False)) for own in sides)
    sizes = np.maximum(budget.noisy(np.array([*map(len, sides)]), 0.05, 1), 1)
    weights = np.round(_WEIGHT * sizes[::-1] / sizes.sum()).astype(int) if by == "wracc" else (1, 1)
    scores = weights[0] * a - weights[1] * b
    chosen = budget.best(scores, query["top"], 0.6, int(max(weights)), only_rise=False)
    # A row is of one class, and so counts once at most for each pattern.
    noisy = budget.noisy(np.append(a[chosen], b[chosen]), 0.35, len(chosen)).reshape(2, -1)
    a, b = np.clip(noisy, 0, sizes[:, None])
    facts = {"count": a + b, "count_target": a, "count_other": b, "class": 0 * a}
    facts |= {"rows_target": 0 * a + sizes[0], "rows_other": 0 * a + sizes[1]}
    origin = _origin(query, labels={"class": [typed(positive)]})
    measures = ("count", "count_target", "count_other", "wracc", "growth_rate", "confidence")
    sets = _coded(candidates.take(chosen), baskets.vocabulary)
    return PrivateContrasts(sets, facts, baskets.vocabulary, origin, measures).sort()


def _query(epsilon: Any, top: Any, min_size: Any, max_size: Any, max_rows: Any) -> dict[str, Any]:
    least = whole_number("min_size", min_size, 1)
    return {
        "epsilon": epsilon,
        "top": whole_number("top", top, 1),
        "min_size": least,
        "max_size": whole_number("max_size", max_size, least),
        "max_rows": whole_number("max_rows", max_rows, 1),
    }


def _origin(query: dict[str, Any], **more: Any) -> Origin:
    rows = "one row" if query["max_rows"] == 1 else f"up to {query['max_rows']:,} rows"
    remark = f"The patterns and counts are noisy. The budget protects a person with {rows}."
    return Origin(query | {"epsilon": float(query["epsilon"])}, 0, remarks=[remark], **more)


def _people(baskets: Baskets, person: Any) -> Any:
    if not isinstance(person, str):
        return person
    keys = baskets.ids.struct.unnest() if baskets.ids.dtype == pl.Struct else baskets.ids.to_frame()
    for column in keys if baskets.keys is not None else ():
        if column.name.casefold() == person.casefold():
            return column
    hint = near_matches(person, keys.columns) if baskets.keys is not None else ""
    raise OptionError(f"`person=` is one of the columns in `basket=`, not {quoted(person)}. {hint}")


def _candidates(
    cells: dict[str, pl.Series], described: list[Domain], max_size: int, decimal: str
) -> tuple[Baskets, Ragged]:
    """Return the rows as conditions, and every pattern whose conditions neither clash nor nest."""
    places = {c: own for domain in described for c, own in domain.conditions().items()}
    vocabulary = Vocabulary.of_conditions((condition,) for condition in places)
    conditions = [condition for (condition,) in vocabulary.conditions]
    _check_few(_number_of_sets(len(conditions), range(1, max_size + 1)), "`max_size=`")
    meets = [
        [
            [
                code
                for code, c in enumerate(conditions)
                if c.column == d.column and place in places[c]
            ]
            for place in range(len(d.labels))
        ]
        for d in described
    ]
    baskets = meeting([d.places_of(cells[d.column], decimal) for d in described], meets, vocabulary)
    columns = np.unique([c.column for c in conditions], return_inverse=True)[1]
    starts, stops = np.array([(places[c].start, places[c].stop) for c in conditions]).T
    levels = []
    for size in range(1, min(max_size, len(conditions)) + 1):
        sets = _all_sets(len(conditions), size)
        for first, second in combinations(range(size), 2):
            one, other = sets[:, first], sets[:, second]
            overlap = np.minimum(stops[one], stops[other]) > np.maximum(starts[one], starts[other])
            cross = (starts[one] - starts[other]) * (stops[one] - stops[other]) > 0
            sets = sets[(columns[one] != columns[other]) | (overlap & cross)]
        levels.append(_ragged(sets))
    return baskets, Ragged.concatenate(levels)


def _number_of_sets(n_items: int, sizes: range) -> int:
    return sum(math.comb(n_items, size) for size in sizes[:n_items])


def _check_few(n_candidates: int, options: str) -> None:
    if n_candidates > MOST_PRIVATE_CANDIDATES:
        raise OptionError(
            f"Every possible pattern must be scored, and there are over "
            f"{MOST_PRIVATE_CANDIDATES:,}. Lower {options}."
        )


def _all_sets(n_items: int, size: int) -> Array:
    codes = chain.from_iterable(combinations(range(n_items), size))
    return np.fromiter(codes, np.int32).reshape(-1, size)


def _ragged(sets: Array) -> Ragged:
    return Found.of(sets.astype(np.int32), sets).sets


def _coded(sets: Ragged, vocabulary: Vocabulary) -> dict[str, Ragged]:
    return {"pattern": sets.with_values(sets.values.astype(vocabulary.code_type))}
