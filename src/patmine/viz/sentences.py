"""Patterns as plain sentences."""

from collections.abc import Callable
from typing import Any

from patmine.contrast.findings import Findings
from patmine.core.errors import counted
from patmine.core.text import printable
from patmine.graphs.result import Subgraphs
from patmine.itemsets.result import BasketPatterns
from patmine.patterns.base import Patterns
from patmine.rules.result import Rules
from patmine.sequences.episodes import Episodes
from patmine.sequences.result import SequencePatterns
from patmine.sequences.rules import SequenceRules
from patmine.text.result import OfWords
from patmine.viz import words

Row = dict[str, Any]
_SAID = {"count", "text_count", "support", "confidence", "lift"}


def sentences_of(found: Patterns) -> list[str]:
    """Say each pattern in a sentence."""
    if isinstance(found, Findings):
        return found.findings()
    claim = next(claim for kinds, claim in _CLAIMS if isinstance(found, kinds))
    claim = claim if found.knows_rows else _listed
    others = [name for name in found.measures if claim is _listed or name not in _SAID]
    sentences = []
    for row in found.with_measures(*found.count_names).to_text().iter_rows(named=True):
        more = ", ".join(f"{words.spoken(n)} {words.figure(n, row[n])}" for n in others)
        sentences.append(printable(f"{claim(row, found)}{f'; {more}' * bool(more)}."))
    return sentences


def _rule(row: Row, found: Patterns) -> str:
    side = row.get("negated")
    rows = counted(row["antecedent_count"], found.about.row_noun)
    given = "without" if side == "antecedent" else "with"
    verb = "lack" if side == "consequent" else "have" if found.is_flat else "go on to"
    share, base = row["count"] / max(row["antecedent_count"], 1), row["consequent_count"]
    own, overall = (words.figure("support", s) for s in (share, base / max(found.n_rows, 1)))
    return (
        f"Of the {rows} {given} {row['antecedent']}, {own} {verb} {row['consequent']}, against "
        f"{overall} of all"
    )


def _share(row: Row, found: Patterns) -> str:
    share = words.figure("support", row["count"] / max(found.n_rows, 1))
    return f"{row['pattern']} is in {row['count']:,} of {found.about.rows} ({share})"


def _times(row: Row, found: Patterns) -> str:
    return f"{row['pattern']} occurs {counted(row['count'], 'time')} in {found.about.rows}"


def _phrase(row: Row, found: Patterns) -> str:
    texts = f"{row['text_count']:,} of {found.about.rows}"
    topic = f", of topic {row['topic']}," if "topic" in row else ""
    if found.query["method"] == "kert":
        return f"The words “{row['pattern']}”{topic} are all in {texts}"
    return f"“{row['pattern']}”{topic} occurs {counted(row['count'], 'time')}, in {texts}"


def _listed(row: Row, found: Patterns) -> str:
    return " → ".join(str(row[name]) for name in found.parts)


_CLAIMS: list[tuple[Any, Callable[[Row, Patterns], str]]] = [
    ((Rules, SequenceRules), _rule),
    (Episodes, _times),
    (OfWords, _phrase),
    ((BasketPatterns, SequencePatterns, Subgraphs), _share),
    (Patterns, _listed),
]
