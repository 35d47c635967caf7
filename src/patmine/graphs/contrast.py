"""Subgraphs that set a class apart: their kinds, their result and the sound default."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from patmine.contrast.groups import Groups, check_contrast, grouped
from patmine.contrast.hunts import (
    TEST_FACTS,
    BaseContrastJob,
    HuntedContrasts,
    ranked,
    shown_keywords,
)
from patmine.contrast.query import ContrastQuery
from patmine.core.arrays import Array, Int64s
from patmine.core.bitsets import VECTOR
from patmine.core.errors import OptionError
from patmine.core.options import least_count
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.data.graphs import Graphs
from patmine.graphs.ground import Ground
from patmine.graphs.hunt import Hunt
from patmine.graphs.matching import covers_of, tallies_of
from patmine.graphs.pieces import minimal_in_pieces
from patmine.graphs.result import GRAPH_FACTS, GraphPatterns
from patmine.graphs.scope import IN_PIECES, Scope
from patmine.measures.statistics import log10_fishers
from patmine.query.diversity import most_diverse
from patmine.query.job import Asked
from patmine.query.significance import IDLE_LEVEL, Correction, Testable

ContrastKind = Literal["subgroup", "emerging", "minimal"]
_MOST = 1e300
_MOST_EDGES_IN_PIECES = 4


class Kind(NamedTuple):
    """A condition with gaps for its `parameters`, and what "auto" means."""

    predicate: str = ""
    parameters: dict[str, Any] = {}  # noqa: RUF012
    by: str = "wracc"
    top: int | None = None
    max_size: int | None = None


class Query(ContrastQuery):
    """The keywords that are particular to contrasts, for graphs."""

    kinds: ClassVar[dict[str, Kind]] = {
        "subgroup": Kind(top=10, max_size=6),
        "emerging": Kind("growth_rate >= {min_growth}", {"min_growth": 2}),
        "minimal": Kind("count_other == 0"),
    }
    heuristics: ClassVar[dict[str, Any]] = {}


@dataclass(frozen=True, eq=False, repr=False)
class GraphContrasts(HuntedContrasts, GraphPatterns):
    """Subgraphs that set a `class` apart, with their counts, rates and p-values."""

    name: ClassVar[str] = "graph-contrasts"
    view_names: ClassVar[tuple[str, ...]] = ("drawings", "rates", "roc", "overlap")
    fact_names: ClassVar[frozenset[str]] = GRAPH_FACTS.union(
        HuntedContrasts.count_names, TEST_FACTS
    )
    _unremarkable: ClassVar[dict[str, Any]] = {"min_size": 1, "min_count": 1}

    def evaluate(self, data: Any, *, target: Any = None) -> Self:
        """Test the same patterns on other graphs. The present measures stay, as ``mined_*``.

        `p_adjusted` then allows only for the patterns in this result, which were chosen beforehand.
        `target` is as for `mine_subgraphs`, and by default the one that was mined.
        """
        if target is None and not isinstance(data, Graphs):
            target = self.query.get("target")
        return self._evaluated(groups_of(self._read(data, target), self.origin.labels["class"]))

    def _tallies(self, patterns: Ragged, data: Graphs, in_target: Array) -> Int64s:
        return tallies_of(self._ground(data), patterns, in_target, Run(progress=False))

    @property
    def _noun(self) -> str:
        nouns = {"subgroup": "subgroup", "minimal": "minimal contrast subgraph"}
        return nouns.get(self.query["kind"], "emerging subgraph")


ContrastHunt: TypeAlias = Hunt[GraphContrasts]


def groups_of(data: Graphs, known: list[Any] | None = None) -> Groups:
    """Set aside the graphs with no class, and number the classes after any `known` ones."""
    if data.classes is None:
        raise OptionError("The graphs have no classes. Give them in `target=`.")
    return grouped(data, data.target, data.classes, False, known)


@dataclass(frozen=True, eq=False)
class ContrastJob(BaseContrastJob[GraphContrasts]):
    """What `mine_subgraphs` runs on classes."""

    hunt: ContrastHunt

    def _answer(self, hunt: ContrastHunt) -> GraphContrasts:
        pool = _minimal(hunt) if self.query.kind_name == "minimal" else None

        def best_of(own: ContrastHunt) -> GraphContrasts:
            return own.collect() if pool is None else own.choose(pool)

        def best(size: int) -> GraphContrasts:
            question = replace(hunt.question, top=size, with_ties=False)
            return best_of(replace(hunt, question=question))

        if not self.query.diverse:
            return best_of(hunt)
        n_rows = hunt.empty.n_rows
        bits = -(-n_rows // (64 * VECTOR)) * 64 * VECTOR

        def bitsets(batch: GraphContrasts) -> Int64s:
            covers = covers_of(hunt.ground, batch.parts["pattern"], Run(progress=False))
            marks = np.zeros((len(batch), bits), bool)
            marks[covers.owners, covers.values] = True
            return np.packbits(marks, axis=1, bitorder="little").view(np.int64)

        found = most_diverse(
            best,
            bitsets,
            lambda batch: _have_no_idle_edge(hunt, batch),
            np.packbits(np.arange(bits) < n_rows, bitorder="little").view(np.int64),
            np.pad(np.asarray(hunt.in_target), (0, bits - n_rows)),
            hunt.question.top,
            self.query.alpha is not None,
            hunt.run,
        )
        return replace(found, origin=hunt.empty.origin)

    def _n_patterns(self) -> list[float]:
        """Bound the DFS codes: an edge starts or ends at one of the vertices that there are."""
        data, scope = self.hunt.empty.data, self.hunt.scope
        n_labels = np.count_nonzero(data.baskets.item_counts * scope.allowed)
        n_kinds = len(np.unique(data.edge_labels)) * (1 + data.directed)
        counts = [float(n_labels)]
        if scope.shape == "general":  # any lone vertices may stand beside the edges
            n_lone = int(np.diff(data.starts).max())
            counts = [float(min(math.comb(n_lone + int(n_labels), n_lone), _MOST))]
        for size in range(1, scope.max_size + 1):
            ways = size * n_labels + (size - 1) * (scope.shape == "any")
            ways = (2 * size - 2 + n_labels) ** 2 if scope.shape in IN_PIECES else ways
            counts.append(min(counts[-1] * float(ways * n_kinds), _MOST))
        return counts[scope.min_size > 0 :]

    def _layered(self) -> Correction:
        layered = super()._layered()  # its first layer is for size 1
        return (
            layered if self.hunt.scope.min_size else layered._replace(factors=layered.factors[1:])
        )

    def _tarone(self, hunts: list[ContrastHunt], alpha: float) -> Correction:
        sizes, scope = [hunt.constants["rows_target"] for hunt in hunts], self.hunt.scope
        testable = Testable(self.hunt.empty.n_rows, sizes, alpha)
        search = replace(self.hunt, kind="frequent").search(
            replace(scope.of_parts, min_size=min(scope.min_size, 1)),
            lambda: np.full(scope.max_size + 2, testable.least_count),
        )
        list(search.results(lambda found: found.tallies & LOW, testable.add))
        return Correction.flat(testable.n_tests)


def _minimal(hunt: ContrastHunt) -> GraphContrasts:
    """Find the patterns that are in no other graph, though each of their parts is."""
    if hunt.scope.shape in IN_PIECES:
        found: GraphContrasts = minimal_in_pieces(hunt)
        return found
    plain = replace(hunt.asking(where="count_other == 0"), scope=hunt.scope.of_parts)
    pool = plain.collect()
    parts, owners = hunt.parts_of(pool.parts["pattern"])
    others = hunt.empty.data.take(np.flatnonzero(~np.asarray(hunt.in_target)))
    is_contrast = tallies_of(pool._ground(others), parts, None, hunt.run) == 0
    return pool.take(np.delete(np.arange(len(pool)), owners[is_contrast]))


def _have_no_idle_edge(hunt: ContrastHunt, batch: GraphContrasts) -> Array:
    """Test each edge that a connected pattern can lose, within the graphs that hold the rest."""
    sizes = batch.column("size")
    is_useful: Array = (sizes > 1) | (batch.column("wracc") > 0)
    parts, owners = hunt.parts_of(batch.parts["pattern"])
    rest = tallies_of(hunt.ground, parts, hunt.in_target, hunt.run)
    a, b = batch.counts["count_target"][owners], batch.counts["count_other"][owners]
    log_p = log10_fishers(a, b, rest >> 32, (rest & LOW) - (rest >> 32))
    is_useful[owners[(log_p > math.log10(IDLE_LEVEL * (1 + 1e-9))) & (sizes[owners] > 1)]] = False
    return is_useful


def plan_contrasts(asked: Asked, given: dict[str, Any], algorithm: Any, seed: int) -> ContrastJob:
    """Settle the defaults of a query with classes. `given` has the keywords of contrasts."""
    given = dict(given)
    positive, alpha, correction = map(given.pop, ["positive", "alpha", "correction"])
    in_pieces = asked.limits["shape"] in IN_PIECES
    if correction == "auto":
        is_tested = asked.kind == "subgroup" if alpha == "auto" else alpha is not None
        correction = "tarone" if is_tested and not in_pieces else "bonferroni"
    diverse = Query.diversity(given.pop("diverse"), asked.chooses)
    query = Query.parse(asked.kind, "auto", alpha, correction, diverse, given)
    groups, kind = groups_of(asked.data), Query.kinds[asked.kind]
    if in_pieces:
        kind = kind._replace(max_size=_MOST_EDGES_IN_PIECES)
        if query.diverse or correction != "bonferroni":
            raise OptionError("This `shape=` takes no `diverse=`, and no other `correction=`.")
    check_contrast(groups)
    data: Any = groups.data
    asked = asked._replace(data=data)
    question = ranked(asked, query, GraphContrasts.fact_names)
    # A vertex whose label is in no other graph is a minimal contrast.
    min_size = int(asked.kind != "minimal") if asked.min_size is None else asked.min_size
    Scope.parse(asked, min_size, None)
    max_size = asked.max_size
    if max_size == "auto":
        max_size = kind.max_size and max(kind.max_size, min_size)
    scope, shown = Scope.parse(asked, min_size, max_size)
    if asked.has_threshold or not (max_size or question.selects or asked.kind == "minimal"):
        least_count(asked.min_support, asked.min_count, 1)
    targets = [*range(len(groups.names))] if positive is None else [groups.code_of(positive)]
    keywords = {
        "kind": asked.kind,
        "target": data.target or None,
        "positive": None if positive is None else groups.names[targets[0]],
        **question.keywords,
        **shown_keywords(asked, query, shown, seed),
    }
    empty = asked.empty(
        GraphContrasts,
        keywords,
        ranking=[score.text for score in question.scores],
        remarks=[*groups.notes],
        labels={"class": groups.names},
        edge_labels=data.edge_vocabulary.names.to_list(),
    )
    ground = Ground.of(data, data.vocabulary, data.edge_vocabulary)
    hunt = Hunt(ground, empty, scope, question, 1, asked.run, asked.kind, algorithm=algorithm)
    return ContrastJob(hunt, groups, targets, query, asked.least_count, seed)
