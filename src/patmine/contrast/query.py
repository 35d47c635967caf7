"""What a user asks of a contrast search, checked, with each "auto" settled."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

from patmine.contrast.kinds import KINDS, REQUIRED, Kind
from patmine.core.errors import OptionError, listed, quoted
from patmine.core.options import choice, fraction, not_negative, several, whole_number
from patmine.data.fuzzy import CONJUNCTIONS, MOST_LABELS

CORRECTIONS = ("bonferroni", "tarone", "westfall-young")
_FOREST = {"trees": 100, "filtered": False}
_LABELS = {"labels": 3, "conjunction": "minimum"}
_EVOLUTION = _LABELS | {"label_sets": False, "population": 50, "generations": 200, "partitions": 1}
_FRONTS = _EVOLUTION | {"objectives": "wracc, confidence"}
# The miners that make their own conditions, with the keywords that they take.
LEARNERS: dict[str, dict[str, Any]] = {
    "lcmine": {"best_splits": (5, 4, 3, 2), "filtered": True},
    **dict.fromkeys(["cepm", "bagging", "rfm", "dbf", "dbp", "dbpl", "hrfm", "mhrfm"], _FOREST),
    "eprfm": _FOREST | {"filtered": True},
    "fepm": _LABELS | {"best_splits": (5, 4, 3, 2)},
    "evaep": _EVOLUTION,
    "moea-efep": _FRONTS,
    "bd-efep": _FRONTS | {"partitions": 2},
    "e2pamea": _FRONTS | {"partitions": 2},
}
HEURISTICS = {"beam": {"beam_width": 100}, "mcts": {"iterations": 10_000}} | LEARNERS
_LEAST_WHOLE = {"max_other_count": 0, "labels": 2, "population": 4} | dict.fromkeys(
    [
        "beam_width",
        "iterations",
        "permutations",
        "trees",
        "generations",
        "partitions",
        "per_sequence",
    ],
    1,
)
_PERMUTATIONS = 199
_MOST_TREES = 100_000


@dataclass(frozen=True, eq=False)
class ContrastQuery:
    """The keywords that are particular to contrasts.

    Attributes
    ----------
    parameters
        Those of the kind, the algorithm and the correction, with their defaults filled in.
    """

    kinds: ClassVar[Mapping[str, Any]] = KINDS
    heuristics: ClassVar[Mapping[str, Mapping[str, Any]]] = HEURISTICS

    kind_name: str
    algorithm: str
    alpha: float | None
    correction: str
    diverse: bool
    parameters: dict[str, Any]

    @classmethod
    def parse(
        cls,
        kind: str,
        algorithm: str,
        alpha: Any,
        correction: str,
        diverse: Any,
        given: dict[str, Any],
    ) -> Self:
        """Check the keywords. `given` holds those that only some kinds and algorithms take."""
        kind, correction = (
            choice("kind", kind, cls.kinds),
            choice("correction", correction, CORRECTIONS),
        )
        if alpha == "auto":
            is_tested = kind in ("subgroup", "contrast-set") or correction != "bonferroni"
            alpha = 0.05 if is_tested else None
        alpha = None if alpha is None else fraction("alpha", alpha, allow_zero=False)
        if alpha is None and (kind == "contrast-set" or correction == "tarone"):
            raise OptionError("This query needs a significance level in `alpha=`.")
        if kind == "contrast-set" and correction != "bonferroni":
            raise OptionError(
                "Contrast sets have a correction of their own. Leave out `correction=`."
            )
        if diverse not in ("auto", True, False, None):
            raise OptionError(f"`diverse=` is True or False, not {quoted(diverse)}.")
        defaults = (
            {"min_growth": None}
            | cls.kinds[kind].parameters
            | dict(cls.heuristics.get(algorithm, {}))
        )
        defaults |= {"permutations": _PERMUTATIONS} if correction == "westfall-young" else {}
        given = {name: value for name, value in given.items() if value is not None}
        for name in sorted(given.keys() - defaults.keys()):
            raise OptionError(f"`{name}=` belongs to {cls._owners(name)}.")
        parameters = {
            name: value for name, value in (defaults | given).items() if value is not None
        }
        for name, value in parameters.items():
            if value is REQUIRED:
                raise OptionError(f'`kind="{kind}"` needs `{name}=`.')
            parameters[name] = _checked(name, value, kind)
        if alpha is not None and (parameters.get("permutations", math.inf) + 1) * alpha < 1:
            raise OptionError(f"So few `permutations=` cannot give a p as low as {alpha:g}.")
        is_diverse = kind == "subgroup" if diverse == "auto" else bool(diverse)
        return cls(kind, algorithm, alpha, correction, is_diverse, parameters)

    @property
    def kind(self) -> Kind:
        """The row of the table of kinds."""
        kind: Kind = self.kinds[self.kind_name]
        return kind

    @property
    def is_corrected(self) -> bool:
        """Whether a pattern's adjusted p must reach `alpha`."""
        return self.alpha is not None and self.kind_name != "contrast-set"

    @property
    def sums_degrees(self) -> bool:
        """Whether a pattern must grow by its rows' degrees, and not by their number."""
        return self.algorithm == "fepm"

    def predicate(self, share: float) -> str:
        """Return the kind's condition. `share` is the threshold on the support in the class."""
        clauses = [self.kind.predicate] * bool(self.kind.predicate)
        if "min_growth" in self.parameters and "min_growth" not in self.kind.parameters:
            clauses.append(KINDS["emerging"].predicate)
        numbers = {
            name: repr(value).replace("inf", "1e999")
            for name, value in self.parameters.items()
            if isinstance(value, Real)
        }
        text = " and ".join(clauses).format(share=repr(share), **numbers)
        return text.replace("growth_rate", "fuzzy_growth_rate") if self.sums_degrees else text

    @staticmethod
    def diversity(diverse: Any, chooses: bool) -> Any:
        """Settle `diverse` beside a skyline or a preference, if the query `chooses` by one."""
        if chooses and diverse is True:
            raise OptionError(
                "`diverse=True` follows one ranking, so it takes `by=` and `top=` alone."
            )
        return not chooses and diverse

    def check_ties(self, with_ties: bool) -> None:
        """Refuse ties in a diverse answer."""
        if with_ties and self.diverse:
            raise OptionError("`with_ties=True` is for the plain top. Add `diverse=False`.")

    def why_empty(self, conditions: list[str | None], at_least: str) -> str:
        """Explain that no pattern meets some conditions, this query, or else `at_least`."""
        needs = [repr(text) for text in conditions if text]
        if self.alpha is not None:
            needs.append(f"significance at {self.alpha:g}")
        needs += ["conditions that each set the target apart"] * (self.diverse and not self.alpha)
        hint = "; `alpha=None` shows the best, flukes or not" * self.is_corrected
        needed = " and ".join(needs) or at_least
        return f"needs {needed}, and no pattern within the limits has that{hint}"

    @classmethod
    def _owners(cls, name: str) -> str:
        if kinds := [kind for kind, row in cls.kinds.items() if name in row.parameters]:
            return f"the {'kinds' if kinds[1:] else 'kind'} {listed(kinds)}"
        algorithms = [own for own, taken in cls.heuristics.items() if name in taken]
        if algorithms[1:]:
            return f"the algorithms {listed(algorithms)}"
        return f'`algorithm="{algorithms[0]}"`' if algorithms else '`correction="westfall-young"`'


def _check_trees(name: str, count: int) -> None:
    if count > _MOST_TREES:
        raise OptionError(f"`{name}=` asks for over {_MOST_TREES:,} trees, which is the limit.")


def _checked(name: str, value: Any, kind: str) -> Any:
    if name in ("context", "context_where", "objectives"):
        return value
    if name in ("filtered", "label_sets"):
        return bool(value)
    if name == "conjunction":
        return choice(name, value, CONJUNCTIONS)
    if name == "best_splits":
        value = [whole_number(name, each, 1) for each in several(value)]
        _check_trees(name, math.prod(value))
        return value
    if name == "trees":
        _check_trees(name, whole_number(name, value, 1))
    if name == "labels" and whole_number(name, value, 2) > MOST_LABELS:
        raise OptionError(f"`labels=` is at most {MOST_LABELS}, not {value}.")
    if name in _LEAST_WHOLE:
        return whole_number(name, value, _LEAST_WHOLE[name])
    if name == "max_deviation":
        return not_negative(name, value)
    if name in ("min_difference", "min_score", "max_other_support"):
        if fraction(name, value, allow_zero="other" in name) == 1 and "other" in name:
            raise OptionError(f"`{name}=` must be below 1, where it would keep every pattern.")
        return float(value)
    least = {"min_growth": int(kind != "balanced"), "min_utility": -math.inf}.get(name, 0)
    least = 1 if name == "min_conditional_growth" else least
    if name == "exponent" and kind == "balanced":
        least = -math.inf
    if isinstance(value, bool) or not (isinstance(value, Real) and float(value) > least):
        above = f" above {least}" * (least > -math.inf)
        raise OptionError(f"`{name}=` is a number{above}, not {quoted(value)}.")
    return int(value) if float(value).is_integer() else float(value)  # type: ignore[call-overload]
