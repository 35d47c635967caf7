"""Choosing the view of a result."""

import pkgutil
from collections.abc import Iterator
from contextlib import suppress

from patmine.core.catalogue import VIEWS
from patmine.core.errors import OptionError
from patmine.core.options import choice, whole_number
from patmine.patterns.base import Patterns
from patmine.viz.chart import HIDDEN, Chart


def chart_of(found: Patterns, view: str | None = None, count: int | None = None) -> Chart:
    """Draw one view: by default the first that the result has the data for."""
    names = found.views if view is None else [choice("view", view, found.views)]
    counts = [] if count is None else [whole_number("count", count, 1)]
    if not len(found):
        return blank("No patterns", found.header().replace("\n", ". ", 1).replace("\n", " "))
    for name in names[:-1]:
        with suppress(OptionError):
            return _drawn(name, found, *counts)
    return _drawn(names[-1], found, *counts)


def blank(title: str, reason: str) -> Chart:
    """Return a figure that says why it is empty."""
    return Chart(title, reason, [], {"xaxis": HIDDEN, "yaxis": HIDDEN}, 40)


def charts_to_share(found: Patterns) -> Iterator[Chart]:
    """Draw every view that the result has the data for, and that shows no single rows."""
    for name in found.views if len(found) else ():
        if not VIEWS[name].shows_rows:
            with suppress(OptionError):
                yield _drawn(name, found)


def _drawn(name: str, found: Patterns, *count: int) -> Chart:
    chart: Chart = pkgutil.resolve_name(VIEWS[name].implementation)(found, *count)
    return chart
