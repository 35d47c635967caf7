"""Choosing the patterns that a view shows, and naming them."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import polars as pl

from patmine.contrast.findings import Findings
from patmine.contrast.wording import p_text, share_text
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.measures.table import MEASURES
from patmine.patterns.base import Patterns
from patmine.spatial.annotated import Annotated
from patmine.viz.chart import escaped, wrapped

Found = TypeVar("Found", bound=Patterns)

_SHARES = ("support", "confidence", "_low", "_high", "base_rate", "tpr", "fpr")


def best_of(found: Found, count: int) -> Found:
    """Return the first `count` patterns that a result shows, shared among its classes."""
    if not isinstance(found, Findings):
        return found.head(count)
    count = min(count, len(found))
    sizes = np.bincount(found.counts["class"])
    each = max((n for n in range(1, count + 1) if np.minimum(sizes, n).sum() <= count), default=1)
    return found.head(each)[:count]


def extent(shown: int, found: Patterns, which: str = "The best") -> str:
    """Say how much of a result is shown, and whether the result is whole."""
    whole = counted(len(found), found.about.noun)
    words = f"{which} {shown:,} of {whole}; {len(found) - shown:,} are left out."
    words = words if shown < len(found) else f"It shows the {whole}, from {found.about.rows}."
    return words if found.complete else f"{words} The search was not exhaustive."


def plural(noun: str) -> str:
    """Return the noun for more than one."""
    return counted(2, noun).removeprefix("2 ")


def table_of(found: Patterns) -> pl.DataFrame:
    """Return a row of texts and numbers for each pattern."""
    return found.to_brief() if isinstance(found, Annotated) else found.to_text()


def names_of(found: Patterns) -> list[str]:
    """Spell each pattern, without the braces that a table needs."""
    names, is_rule = [], "consequent" in found.parts
    for row in found.to_text().iter_rows(named=True):
        sides = {name: bare(row[name]) if found.is_flat else row[name] for name in found.parts}
        if "negated" in row:
            sides[row["negated"]] = f"not {row[row['negated']]}"
        name = (" → " if found.is_flat else " ⇒ ").join(sides.values()) if is_rule else None
        site = f" at {row['site']}" if "site" in row else ""
        names.append((name or sides.get("generator") or next(iter(sides.values()))) + site)
    return names


def bare(text: str) -> str:
    """Take the braces from a set of items."""
    return text[1:-1] or "(nothing)"


def details_of(found: Patterns) -> list[str]:
    """Return what to show on pointing at each pattern: its whole name, and its measures."""
    columns = {name: labels.to_list() for name, labels in found.labels().items()}
    columns |= {name: values.tolist() for name, values in found.numbers().items()}
    lines = [
        [escaped(f"{spoken(name)}: {figure(name, value)}"[:80]) for value in values]
        for name, values in columns.items()
    ]
    names = (f"<b>{wrapped(name, 70, 12)}</b>" for name in names_of(found))
    return ["<br>".join(row) for row in zip(names, *lines, strict=True)]


def classes_of(found: Patterns) -> Iterator[tuple[int, str, Array]]:
    """Yield the code, the name and the positions of each class. All may be of one, with no name."""
    if not isinstance(found, Findings):
        yield 0, "", np.arange(len(found))
        return
    for code in np.unique(found.counts["class"]).tolist():
        yield code, found.class_in_words(code), np.flatnonzero(found.counts["class"] == code)


def spoken(measure: str) -> str:
    """Write a measure's name as words. An expression stays as it was typed."""
    return measure.replace("_", " ") if measure.isidentifier() else measure


def with_meaning(measure: str) -> str:
    """Return an axis title that explains a measure."""
    meaning = f": {MEASURES[measure].meaning}" if measure in MEASURES else ""
    return wrapped(spoken(measure) + meaning.replace("`", ""), 70, 1)


def figure(measure: str, value: Any) -> str:
    """Round a value for people.

    Examples
    --------
    >>> figure("support", 0.02821), figure("lift", 16.2442), figure("count", 1200)
    ('2.8%', '16.2', '1,200')
    """
    if not isinstance(value, float):
        return f"{value:,}" if type(value) is int else str(value)
    if measure.isidentifier() and measure.endswith(_SHARES) and 0 <= value <= 1:
        return share_text(value)
    if measure in ("p_value", "p_adjusted"):
        return p_text(value)
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def data_of(found: Patterns) -> Any:
    """Return the data that a view reads."""
    if found.data is None:
        raise OptionError(
            "This view reads the data, which a saved result lacks. Mine it again, or `evaluate` it."
        )
    return found.data
