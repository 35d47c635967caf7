"""Unbiased counts in data that `randomize` or `perturb` changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, quoted
from patmine.core.options import least_count, whole_number, with_keywords
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition
from patmine.data.covers import cover_counts
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.baskets import read_baskets
from patmine.itemsets.ranked import Found
from patmine.itemsets.result import BasketPatterns
from patmine.itemsets.trie import Trie
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.privacy.perturbation import chance_kept, checked_truth
from patmine.privacy.public import Domain, cells_of, meeting, public_domains
from patmine.privacy.release import Release
from patmine.privacy.sets import named_sets

_MOST_ITEMS = 12
_KEYWORDS = """\
data
    What `randomize` or `perturb` returned, or the file that it was saved as.
truth
    For a file from `randomize`, the value that it was given.
epsilon
    For a file from `perturb`, the value that it was given.
domains
    For a file from `perturb`, the value that it was given.
cuts
    For a file from `perturb`, the value that it was given."""


class Estimates(BasketPatterns):
    """Itemsets with an unbiased `estimate` of their count, and its `standard_error`.

    An estimate may be negative, or above the number of rows. `count` is it rounded into range.
    """

    name = "estimates"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = frozenset({"count", "rows", "size", "contains", "estimate", "standard_error"})
    ranking: ClassVar[tuple[str, ...]] = ("estimate",)

    def evaluate(self, data: Any) -> Self:
        """Count the same sets in data that is not perturbed. The estimates stay, as ``mined_*``."""
        return super(Estimates, replace(self, origin=replace(self.origin, remarks=[]))).evaluate(
            data
        )

    @property
    def _noun(self) -> str:
        return "estimated itemset"


class _Perturbed(NamedTuple):
    """Released rows, and the sum over them of a power of each one's estimate for some sets."""

    baskets: Baskets
    query: dict[str, Any]
    moment: Callable[[Array, int], Array]

    def found(self, sets: Array) -> Found:
        """Estimate sets of one size."""
        estimates, squares = self.moment(sets, 1), self.moment(sets, 2)
        # A row truly counts 0 or 1, which is its own square.
        facts = {
            "estimate": estimates,
            "standard_error": np.sqrt(np.maximum(squares - estimates, 0)),
        }
        counts = np.clip(estimates.round(), 0, len(self.baskets)).astype(np.int64)
        return Found.of(sets, counts)._replace(facts=facts)

    def result(self, pieces: list[Found], query: dict[str, Any]) -> Estimates:
        found, vocabulary = Found.concatenate(pieces), self.baskets.vocabulary
        sets = found.sets.with_values(found.sets.values.astype(vocabulary.code_type))
        origin = Origin(self.query | query, len(self.baskets))
        measures = ("count", "support", "estimate", "standard_error")
        facts = {name: np.concatenate([p.facts[name] for p in pieces]) for name in measures[2:]}
        return Estimates(
            {"pattern": sets}, {"count": found.counts} | facts, vocabulary, origin, measures
        )


@with_keywords()
@with_keywords(_KEYWORDS)
def mine_perturbed(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    max_size: int = 4,
    truth: float | None = None,
    epsilon: float | None = None,
    domains: Any = None,
    cuts: Any = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
) -> Estimates:
    """Find the itemsets whose estimated count reaches a threshold, level by level.

    Sets near the threshold may be missed or let in, and those let in are more often too high.

    Parameters
    ----------
    max_size
        The most items in a set. The error grows quickly with it.
    """
    run = Run(threads, None, max_memory, False, "Raise the threshold above the standard errors.")
    perturbed = _read(data, run, truth=truth, epsilon=epsilon, domains=domains, cuts=cuts)
    least = least_count(min_support, min_count, len(perturbed.baskets))
    most = _checked_size(whole_number("max_size", max_size, 1))
    trie = Trie(len(perturbed.baskets.vocabulary), lambda level: level.counts, run)
    pieces = [perturbed.found(np.empty((0, 1), np.int32))]
    for level in trie.candidates(0, most):
        found = perturbed.found(level.sets)
        trie.keep(level.where(found.counts >= least))
        pieces += [found.where(found.counts >= least)] * bool(level.size)
    estimates = perturbed.result(pieces, {"min_count": least, "max_size": most})
    run.stopped_by = "a level-wise"
    return finished(estimates, run, str)


@with_keywords(_KEYWORDS)
def estimate_counts(
    data: Any,
    itemsets: Any,
    *,
    truth: float | None = None,
    epsilon: float | None = None,
    domains: Any = None,
    cuts: Any = None,
) -> Estimates:
    """Estimate, without bias, the counts that some itemsets had before the data was perturbed.

    Parameters
    ----------
    itemsets
        Lists of items, or texts like "tea, jam".
    """
    perturbed = _read(data, Run(), truth=truth, epsilon=epsilon, domains=domains, cuts=cuts)
    sets = named_sets(itemsets, perturbed.baskets.vocabulary, "itemsets")
    _checked_size(int(sets.lengths.max()))
    pieces = [perturbed.found(sets.row(place)[None]) for place in range(len(sets))]
    return replace(perturbed.result(pieces, {}), is_ordered=True)


def _checked_size(size: int) -> int:
    if size > _MOST_ITEMS:
        raise OptionError(f"Only the counts of up to {_MOST_ITEMS} items can be estimated.")
    return size


def _read(data: Any, run: Run, **given: Any) -> _Perturbed:
    if isinstance(data, Release):
        data, given = data.frame, given | data.mechanism
    if (given["truth"] is None) == (given["epsilon"] is None):
        raise OptionError("Say how the data was perturbed: with a `truth=`, or with an `epsilon=`.")
    if given["truth"] is not None:
        return _randomized(data, checked_truth(given["truth"]), run)
    return _replaced(data, public_domains(given["domains"], given["cuts"]), given["epsilon"], run)


def _randomized(data: Any, truth: float, run: Run) -> _Perturbed:
    as_bits = {"format": "one-hot", **({} if hasattr(data, "columns") else {"header": True})}
    baskets = data if isinstance(data, Baskets) else read_baskets(data, **as_bits)  # type: ignore[arg-type]

    def moment(sets: Array, power: int) -> Array:
        # A row's estimate is a product over the items, which multiplies out into subsets' counts.
        absent, present = (np.array([truth - 1, truth]) / (2 * truth - 1)) ** power
        size, total = sets.shape[1], np.zeros(len(sets))
        for held in range(size + 1):
            counts = sum(
                _counts(baskets, sets[:, [*own]], run) for own in combinations(range(size), held)
            )
            total += (present - absent) ** held * absent ** (size - held) * counts
        return total

    return _Perturbed(baskets, {"truth": truth}, moment)


def _replaced(data: Any, described: list[Domain], epsilon: float, run: Run) -> _Perturbed:
    kept, items = chance_kept(described, epsilon), [*map(_bins, described)]
    vocabulary = Vocabulary.of_conditions(item for own in items for item in own)
    codes = [[[vocabulary.conditions.index(item)] for item in own] for own in items]
    cells = cells_of(data, [domain.column for domain in described])
    places = [domain.places_of(cells[domain.column]) for domain in described]
    for domain in (d for d, own in zip(described, places, strict=True) if UNKNOWN in own):
        raise InputError(f"Column {quoted(domain.column)} was not perturbed with these domains.")
    baskets, columns = meeting(places, codes, vocabulary), np.empty(len(vocabulary), np.int64)
    for column, own in enumerate(codes):
        columns[np.ravel(own)] = column
    sizes = np.bincount(columns)

    def moment(sets: Array, power: int) -> Array:
        is_possible = (np.diff(np.sort(columns[sets])) > 0).all(1)
        by_chance = is_possible * (1 - kept) / sizes[columns[sets]].prod(1, dtype=float)
        counts = _counts(baskets, sets, run)
        absent, present = (-by_chance / kept) ** power, ((1 - by_chance) / kept) ** power
        return np.asarray(counts * present + (len(baskets) - counts) * absent)

    return _Perturbed(baskets, {"epsilon": epsilon}, moment)


def _bins(domain: Domain) -> list[tuple[Condition, ...]]:
    """Return the conditions that each label stands for."""
    conditions = [*domain.conditions()]
    if not domain.are_cuts:
        return [(condition,) for condition in conditions]
    between = zip(conditions[1:-1:2], conditions[2::2], strict=True)
    return [(conditions[0],), *between, (conditions[-1],)]


def _counts(baskets: Baskets, sets: Array, run: Run) -> Array:
    return cover_counts(baskets, Found.of(sets, sets[:, :0]).sets, run)
