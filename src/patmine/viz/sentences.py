"""Patterns as plain sentences."""

from collections.abc import Callable
from typing import Any

from patmine.contrast.findings import Findings
from patmine.core.errors import counted
from patmine.core.text import printable
from patmine.patterns.base import Patterns
from patmine.rules.result import Rules
from patmine.sequences.episodes import Episodes
from patmine.sequences.rules import SequenceRules
from patmine.text.result import OfWords
from patmine.viz import words

Row = dict[str, Any]
Claim = Callable[[Row, Patterns], str]
_SAID = "count text_count support confidence lift"


def sentences_of(found: Patterns) -> list[str]:
    """Say each pattern in a sentence."""
    if isinstance(found, Findings):
        return found.findings()
    claim, said = _BY_NAME.get(found.name) or next(
        (claim, _SAID) for kinds, claim in _CLAIMS if isinstance(found, kinds)
    )
    others = [name for name in found.measures if name not in said.split()]
    sentences = []
    for row in words.table_of(found.with_measures(*found.count_names)).iter_rows(named=True):
        more = ", ".join(f"{words.spoken(n)} {words.figure(n, row[n])}" for n in others)
        sentences.append(printable(f"{claim(row, found)}{f'; {more}' * bool(more)}."))
    return sentences


def _rule(row: Row, found: Patterns) -> str:
    side = row.get("negated")
    rows = counted(row["antecedent_count"], found.about.row_noun)
    given = "without" if side == "antecedent" else "with"
    if not row["antecedent_count"]:
        return f"There are no {words.plural(found.about.row_noun)} {given} {row['antecedent']}"
    verb = "lack" if side == "consequent" else "have" if found.is_flat else "go on to"
    share, base = row["count"] / row["antecedent_count"], row["consequent_count"]
    own, overall = (words.figure("support", s) for s in (share, base / max(found.n_rows, 1)))
    return (
        f"Of the {rows} {given} {row['antecedent']}, {own} {verb} {row['consequent']}, against "
        f"{overall} of all"
    )


def _share(row: Row, found: Patterns, about: str = "") -> str:
    share = words.figure("support", row["count"] / max(found.n_rows, 1))
    return f"{row['pattern']} is in {about}{row['count']:,} of {found.about.rows} ({share})"


def _times(row: Row, found: Patterns) -> str:
    return f"{row['pattern']} occurs {counted(row['count'], 'time')} in {found.about.rows}"


def _phrase(row: Row, found: Patterns) -> str:
    texts = f"{row['text_count']:,} of {found.about.rows}"
    topic = f", of topic {row['topic']}," if "topic" in row else ""
    if found.query["method"] == "kert":
        return f"The words “{row['pattern']}”{topic} are all in {texts}"
    return f"“{row['pattern']}”{topic} occurs {counted(row['count'], 'time')}, in {texts}"


def _copied(row: Row, found: Patterns) -> str:
    return f"A block is in {counted(row['count'], 'place')}: {words.bare(row['pattern'])}"


def _missed(row: Row, found: Patterns) -> str:
    return (
        f"At {words.bare(row['pattern'])}, {row['name']} may be meant to be {row['new_name']}, as "
        f"it is elsewhere in this copy of {row['original']}"
    )


def _estimate(row: Row, found: Patterns) -> str:
    return _share(row, found, "about " * (not found.origin.evaluated))


def _private(row: Row, found: Patterns) -> str:
    if "class" not in row:
        return f"{row['pattern']} has a noisy count of {row['count']:,}"
    return (
        f"By noisy counts, {row['count_target']:,} of the {counted(row['count'], 'row')} with "
        f"{row['pattern']} have {found.query['target']} = {row['class']}"
    )


def _colocation(row: Row, found: Patterns) -> str:
    return f"{row['pattern']} stand near each other, with {row['count']:,} of {found.about.rows}"


def _nearby(row: Row, found: Patterns) -> str:
    share = words.figure("confidence", row["confidence"])
    return f"Where there is {row['antecedent']}, {row['consequent']} is near in {share} of cases"


def _group(row: Row, found: Patterns) -> str:
    span = f", from {row['start']} to {row['end']}" if "start" in row else ""
    return f"{row['pattern']} are together at {row['count']:,} of {found.about.rows}{span}"


def _route(row: Row, found: Patterns) -> str:
    stops = f", at x {row['x']} and y {row['y']}" if "x" in row else ""
    return f"{_share(row, found)}{stops}, with median times of {row['median_times']}"


def _routine(row: Row, found: Any) -> str:
    every, times = found.spell_time(row["period"]), counted(row["repeats"], "time")
    return (
        f"Object {row['object']} repeats a routine every {every}, {times}, among {row['pattern']}"
    )


def _region(row: Row, found: Patterns) -> str:
    return f"{row['pattern']} is a region of {row['count']:,} of {found.about.rows}"


_CLAIMS: list[tuple[Any, Claim]] = [
    ((Rules, SequenceRules), _rule),
    (Episodes, _times),
    (OfWords, _phrase),
    (Patterns, _share),
]
# With the measures that each one says. Names save importing every family.
_BY_NAME: dict[str, tuple[Claim, str]] = {
    "estimates": (_estimate, "count support estimate"),
    "private-itemsets": (_private, "count"),
    "private-contrasts": (_private, "count count_target count_other"),
    "colocations": (_colocation, "count"),
    "colocation-rules": (_nearby, "confidence"),
    "moving-groups": (_group, "count size"),
    "routes": (_route, "count support"),
    "fine-routes": (_route, "count support"),
    "routines": (_routine, "count period repeats"),
    "regions": (_region, "count size"),
    "clones": (_copied, "count"),
    "missed-renames": (_missed, "count unchanged"),
}
