"""`mine_colocations`, its rules, and their results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, ClassVar, Literal, Self

import numpy as np

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError
from patmine.core.options import choice, fraction, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from patmine.data.positions import Places
from patmine.data.vocabulary import UNKNOWN
from patmine.io.positions import read_again, read_places
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.spatial.annotated import Annotated
from patmine.spatial.cliques import Sites
from patmine.spatial.prevalence import Features, Participation, Search

_DEFAULT_TOP = 20
_ADVICE = "Lower `distance=` or `max_size=`, or raise `min_prevalence=`."
_SCORES = {"prevalent": "prevalence", "rare": "max_participation"}
_SIDES = ("antecedent", "consequent")


class _OfFeatures(Patterns):
    """Patterns that cover the places in the row instances of all their features."""

    count_names: ClassVar[tuple[str, ...]] = ("count", "rarest_count")
    _row_noun = "place"

    def _read(self, data: Any) -> Places:
        places: Places = read_again(read_places, data, self.origin.reading)
        return places

    def _sites(self, data: Places, run: Run) -> tuple[Sites, Array]:
        """Return the sites, and their code of each feature. One that they lack has no sites."""
        sites = Sites.of(data, self.query["distance"], run)
        codes = data.vocabulary.codes_of(self.vocabulary.names)
        codes[codes == UNKNOWN] = len(data.vocabulary)
        return sites._replace(bounds=np.append(sites.bounds, sites.bounds[-1])), codes

    def _sides(self, codes: Array) -> list[list[Features]]:
        parts = [self.parts[name] for name in self.part_names]
        return [[tuple(codes[part.row(i)].tolist()) for part in parts] for i in range(len(self))]

    def _participations(self, data: Places, run: Run) -> tuple[Sites, list[Participation]]:
        sites, codes = self._sites(data, run)
        wholes = [sum(sides, ()) for sides in self._sides(codes)]
        return sites, run.map(lambda features: Participation.of(sites, features), wholes)

    def _covers(self, data: Places, run: Run) -> Ragged:
        sites, found = self._participations(data, run)
        states = (sites.states(each.features, each.marks) for each in found)
        return Ragged.from_lists(
            [np.flatnonzero(s[sites.of_places]).tolist() for s in states], np.int32
        )

    def _recount(self, data: Places, run: Run) -> dict[str, Array]:
        sites, found = self._participations(data, run)
        counts = _as_counts([_n_places(sites, each) for each in found])
        # A pattern still describes the places that it was mined from.
        now, mined = counts["rarest_count"], self.counts["rarest_count"]
        return counts | {"rarest_count": np.where(now, np.minimum(now, mined), mined)}


class Colocations(_OfFeatures, Annotated):
    """Sets of features, with `count`, `prevalence` and each feature's `participation`.

    `count` is of the places that take part, which `rows` lists.
    """

    name = "colocations"
    list_names = ("participation",)
    fact_names = frozenset({*_OfFeatures.count_names, "rows", "size", *_SCORES.values()})
    ranking = ("prevalence",)
    view_names = ("map", "participation", "bars")

    def evaluate(self, data: Any) -> Self:
        """Measure the same sets in other places. The present measures stay, as ``mined_*``."""
        places = self._read(data)
        _, found = self._participations(places, Run())
        parts = self.parts | {"participation": _ratios(found)}
        earlier = self.earlier or {f"mined_{name}": self.column(name) for name in self.measures}
        return super(Colocations, replace(self, parts=parts, earlier=earlier)).evaluate(places)

    def _compute(self, fact: Fact) -> Array:
        ratios = self.parts["participation"]
        extreme = np.minimum if fact.name == "prevalence" else np.maximum
        return np.asarray(extreme.reduceat(ratios.values, ratios.offsets[:-1]))

    def _shown_lists(self) -> dict[str, Callable[[float], str]]:
        return {"participation": "{:.3f}".format}


class ColocationRules(_OfFeatures):
    """Rules between features, with the `count` and `prevalence` of both sides, and `confidence`."""

    name = "colocation-rules"
    part_names = _SIDES
    fact_names = frozenset({*_OfFeatures.count_names, "rows", "size", "prevalence", "confidence"})
    ranking = ("confidence", "prevalence")
    view_names = ("bars", "map")
    _noun: ClassVar[str] = "colocation rule"

    def _compute(self, fact: Fact) -> Array:
        data, run = self._data_or_own(None), Run()
        sites, found = self._participations(data, run)
        if fact.name == "prevalence":
            return np.array([min(each.ratios) for each in found], np.float64)
        lefts = [left for left, _ in self._sides(self._sites(data, run)[1])]
        return np.array(_confidences(sites, [*zip(lefts, found, strict=True)], run), np.float64)


@with_keywords()
def mine_colocations(
    data: Any,
    *,
    distance: float | str | None = None,
    min_prevalence: float | None = None,
    kind: Literal["prevalent", "rare"] = "prevalent",
    max_size: int | None = None,
    top: int | Literal["auto"] | None = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Colocations:
    """Find the features whose points are often near each other.

    A feature's participation in a set is the share of its points that stand with a point of each
    other feature, all within the distance of each other. The set's prevalence is the least share.

    Parameters
    ----------
    data
        Places, or what `read_places` takes. Its keywords, such as `feature=`, may follow.
    distance
        How near two points must be. With longitude and latitude it is in metres, or like "2km".
    min_prevalence
        The least prevalence, above 0 and up to 1.
    kind
        For "rare", one feature's participation is enough, so that a rare feature can be found
        beside a common one.
    max_size
        The most features in a set.
    top
        Keep only so many of the best. By default 20 with no threshold. With None, keep all.

    Examples
    --------
    >>> trees = {"x": [0, 1, 5, 9], "y": [0, 0, 0, 0], "species": ["oak", "ash", "oak", "elm"]}
    >>> mine_colocations(trees, distance=2)[0]
    {'pattern': ['ash', 'oak'], 'participation': [1.0, 0.5], 'count': 2, 'prevalence': 0.5}
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    places = read_places(data, **reading)
    score = _SCORES[choice("kind", kind, _SCORES)]
    search, origin = _planned(places, distance, min_prevalence, kind, max_size, top, run)
    # The marks are dropped as the search moves on.
    found = [(each._replace(marks=[]), _n_places(search.sites, each)) for each in search.levels()]
    sets = [each for each, _ in found]
    patterns = _codes(places, (each.features for each in sets))
    result = Colocations(
        {"pattern": patterns, "participation": _ratios(sets)},
        _as_counts([sizes for _, sizes in found]),
        places.vocabulary,
        replace(origin, ranking=[score]),
        (),
        places,
    ).with_measures("count", "prevalence", score)
    result = finished(result, run, lambda: _why_empty(search))
    return result.take(slice(search.top))


@with_keywords()
def mine_colocation_rules(
    data: Any,
    *,
    distance: float | str | None = None,
    min_prevalence: float | None = None,
    min_confidence: float = 0,
    max_antecedent: int | None = None,
    max_size: int | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> ColocationRules:
    """Find the rules "where these features stand together, those are near all of them".

    Parameters
    ----------
    data
        Places, or what `read_places` takes. Its keywords, such as `feature=`, may follow.
    distance
        How near two points must be. With longitude and latitude it is in metres, or like "2km".
    min_prevalence
        The least prevalence of both sides together. By default, the 20 best sets are split.
    min_confidence
        The least share of the antecedent's row instances that extend to the consequent.
    max_antecedent
        The most features in an antecedent. Each more makes its row instances slower to count.
    max_size
        The most features in a rule.
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    places = read_places(data, **reading)
    least = fraction("min_confidence", min_confidence, allow_zero=True)
    most = None if max_antecedent is None else whole_number("max_antecedent", max_antecedent, 1)
    search, origin = _planned(places, distance, min_prevalence, "prevalent", max_size, "auto", run)
    sets = sorted(search.levels(), key=lambda each: -min(each.ratios))[: search.top]
    splits = []
    for each in sets:
        for size in range(1, len(each.features))[:most]:
            lefts = [(left, each) for left in combinations(each.features, size)]
            run.hold(200 * len(lefts))
            splits += lefts
    confidences = _confidences(search.sites, splits, run)
    rules = [(*split, c) for split, c in zip(splits, confidences, strict=False) if c >= least]
    rights = ([f for f in each.features if f not in left] for left, each, _ in rules)
    query = {"min_confidence": least, "max_antecedent": most}
    counts = _as_counts([_n_places(search.sites, each) for _, each, _ in rules]) | {
        "prevalence": np.array([min(each.ratios) for _, each, _ in rules], np.float64),
        "confidence": np.array([confidence for *_, confidence in rules], np.float64),
    }
    result = ColocationRules(
        {
            "antecedent": _codes(places, (left for left, *_ in rules)),
            "consequent": _codes(places, rights),
        },
        counts,
        places.vocabulary,
        replace(origin, query=origin.query | {name: v for name, v in query.items() if v}),
        ("count", "prevalence", "confidence"),
        places,
    )
    too_weak = f"needs a confidence of {least:g}; the best is {max(confidences, default=0):.3g}"
    return finished(result, run, lambda: too_weak if sets else _why_empty(search))


def _planned(
    places: Places, distance: Any, least: Any, kind: str, max_size: Any, top: Any, run: Run
) -> tuple[Search, Origin]:
    distance = places.surface.length("distance", distance)
    least = None if least is None else fraction("min_prevalence", least, allow_zero=False)
    max_size = None if max_size is None else whole_number("max_size", max_size, 2)
    top = (None if least else _DEFAULT_TOP) if top == "auto" else top
    top = None if top is None else whole_number("top", top, 1)
    if not (least or top or max_size):
        raise OptionError("Give `min_prevalence=`, or keep the best with `top=`.")
    query = {"kind": kind, "distance": distance, "min_prevalence": least}
    query |= {"max_size": max_size, "top": top}
    origin = Origin({k: v for k, v in query.items() if v}, len(places), reading=places.options)
    bar = least or 0.5 / len(places)
    return Search(Sites.of(places, distance, run), bar, kind == "rare", top, max_size, run), origin


def _confidences(
    sites: Sites, splits: list[tuple[Features, Participation]], run: Run
) -> list[float]:
    """Return the confidence of each antecedent in its set, or NaN if the time ran out."""

    @cache
    def instances(left: Features) -> float:
        if len(left) == 1:
            return float(sites.weights[sites.own(left[0])].sum())
        return sites.n_instances(left, (), sites.states(left), run)

    def confidence(split: tuple[Features, Participation]) -> tuple[float, tuple[()]]:
        left, whole = split
        if len(left) == 1:
            return whole.ratios[whole.features.index(left[0])], ()
        right = [feature for feature in whole.features if feature not in left]
        extended = sites.n_instances(left, right, sites.states(whole.features, whole.marks), run)
        share = extended / (instances(left) or np.nan)
        return np.nan if run.stopped_by else share, ()

    return list(run.results(Pieces(confidence, splits), time_share=np.inf))


def _n_places(sites: Sites, found: Participation) -> list[int]:
    """Count the places of each feature that take part."""
    own = zip(found.features, found.marks, strict=True)
    return [int(sites.weights[sites.own(feature)][marks].sum()) for feature, marks in own]


def _as_counts(sizes: list[list[int]]) -> dict[str, Array]:
    return {"count": int32s([*map(sum, sizes)]), "rarest_count": int32s([*map(min, sizes)])}


def _codes(places: Places, sets: Iterable[Sequence[int]]) -> Ragged:
    return Ragged.from_lists(list(sets), places.vocabulary.code_type)


def _ratios(found: list[Participation]) -> Ragged:
    ratios = np.array([ratio for each in found for ratio in each.ratios], np.float64)
    return Ragged.from_lengths([len(each.ratios) for each in found], ratios)


def _why_empty(search: Search) -> str:
    if not search.best_pair:
        return "needs points of two features within the distance, and there are none"
    return f"needs a share of {search.bar:g}; the best pair has {search.best_pair:.3g}"
