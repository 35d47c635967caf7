"""How a result shows itself: as text, in a notebook, as a plot and as a report."""

import html
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar, NamedTuple

import polars as pl

from patmine.core.catalogue import face
from patmine.core.errors import OptionError, counted, listed
from patmine.core.options import several
from patmine.core.text import html_table, printable, text_table
from patmine.patterns.files import REPORT, created, format_of
from patmine.patterns.origin import Origin

SHOWN = 20


class About(NamedTuple):
    """Words for one pattern, one row and all the rows, and the measures that rank."""

    noun: str
    row_noun: str
    rows: str
    ranking: Sequence[str]


class Displayed(ABC):
    """The part of `Patterns` that people read."""

    name: ClassVar[str]  # in the catalogue
    part_names: ClassVar[tuple[str, ...]]
    knows_rows: ClassVar[bool] = True  # else their number is private, and `origin` has 0
    view_names: ClassVar[tuple[str, ...]] = ("bars",)  # in the catalogue, the default first
    _row_noun: ClassVar[str] = "row"
    _unremarkable: ClassVar[dict[str, Any]] = {}  # query values that the header leaves out

    origin: Origin
    explanation: str | None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        """Return what to show: a title, up to `count` patterns, and how many those stand for."""

    @property
    @abstractmethod
    def _ranking(self) -> Sequence[str]: ...

    @property
    def about(self) -> About:
        """What plots and reports say of the result."""
        rows = counted(self.origin.n_rows, self._row_noun) if self.knows_rows else "private data"
        return About(self._noun, self._row_noun, rows, self._ranking)

    @property
    def views(self) -> tuple[str, ...]:
        """The names that `plot` takes, the default first."""
        return ("front",) * (len(several(self.origin.query.get("skyline"))) > 1) + self.view_names

    def plot(self, view: str | None = None, *, count: int | None = None) -> Any:
        """Return a Plotly figure of the best `count` patterns, in one of the result's `views`."""
        return face("chart")(self, view, count).figure()

    def report(
        self, path: str | PathLike[str], *, title: str | None = None, mask_below: int | None = None
    ) -> None:
        """Write one HTML file that works offline, and holds no row of the data.

        With `mask_below`, hide the counts from 1 to below it, and the figures that give them away.
        By default only the patterns of a single row are left out. With 1, none is.
        """
        if format_of(path) != REPORT:
            raise OptionError("A report is a web page, so end its name in '.html'.")
        page = face("report")(self, title, mask_below)
        with created(path) as file:
            file.write(page.encode(errors="replace"))

    def header(self, total: int | None = None) -> str:
        """Say in words what the result is. `total` is its size, if this is one batch of it."""
        origin, total = self.origin, len(self) if total is None else total
        query = [
            f"{key}={_in_header(value)}"
            for key, value in origin.query.items()
            if key != "kind" and value != self._unremarkable.get(key, ())
        ]
        source = "evaluated on" if origin.evaluated else "from"
        lines = [
            f"{counted(total, self._noun)} {'selected ' * origin.selected}{source} "
            f"{self.about.rows} ({', '.join(query)})"
        ]
        lines += origin.remarks
        if origin.stopped_by in ("time_limit", "max_memory"):
            lines.append(f"Incomplete: the search was stopped by {origin.stopped_by}.")
        elif origin.stopped_by:
            lines.append(f"Not exhaustive: {origin.stopped_by} search may miss better patterns.")
        if origin.why_empty:
            lines.append(f"Nothing was found: it {origin.why_empty}.")
        if self.explanation:
            lines += ["", *self.explanation.split("\n")]
        return "\n".join(map(printable, lines))

    def show(self, count: int = SHOWN, width: int | None = None) -> str:
        """Return the header, and an aligned table of the best `count` patterns."""
        width = width or shutil.get_terminal_size((120, 0)).columns
        blocks = [self.header()]
        for title, frame, total in self._tables(count) if len(self) else ():
            more = [f"... and {total - len(frame):,} more"] * (total > len(frame))
            table = text_table(frame, width, len(self.part_names))
            blocks.append("\n".join([*filter(None, [printable(title)]), table, *more]))
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return self.show()

    def _repr_html_(self) -> str:
        header = html.escape(self.header()).replace("\n", "<br>")
        tables = (
            f"<p>{html.escape(title)}</p>" * bool(title) + html_table(frame)
            for title, frame, _ in self._tables(SHOWN)
        )
        return f"<p>{header}</p>{''.join(tables)}"

    @property
    def _noun(self) -> str:
        return " ".join(
            [*filter(None, [self.origin.query.get("kind")]), self.name.removesuffix("s")]
        )


def _in_header(value: Any) -> str:
    if isinstance(value, list):
        return listed(value, most=5)
    return str(value) if not isinstance(value, str) or value.isidentifier() else repr(value)
