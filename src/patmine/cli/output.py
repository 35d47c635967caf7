"""The file that a command reads, and where its result goes."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from cyclopts import Parameter

from patmine.cli.messages import for_command_line, say
from patmine.core.errors import OptionError, import_extra
from patmine.core.options import whole_number
from patmine.patterns import files
from patmine.patterns.base import Patterns
from patmine.patterns.stream import PatternStream

File = Annotated[
    str,
    Parameter(
        help="Text, CSV, JSON, Parquet, Excel or ARFF, or - for standard input.",
    ),
]
OutputFile = Annotated[str | None, Parameter(alias="-o")]


class Destination(NamedTuple):
    """A file, or else standard output."""

    path: str | None
    format: str
    rows: int | None
    title: str | None
    mask_below: int | None

    def apart_from(self, *inputs: str | None) -> Self:
        """Refuse to write over one of the inputs."""
        if any(are_one_file(self.path, name) for name in inputs):
            raise OptionError("-o names an input file, which would be lost. Choose another name.")
        return self

    def deliver(
        self,
        whole: Callable[[], Patterns],
        streamed: Callable[[], Patterns | PatternStream[Any]] | None = None,
    ) -> None:
        """Mine a result, and write it. All of it is streamed, if it can be."""
        if self.format == "table":
            result = whole()
            header, text = (
                result.header(),
                result.show() if self.rows is None else result.show(self.rows),
            )
            print(for_command_line(header) + text.removeprefix(header))
            return
        is_report = self.format == files.REPORT
        mine = whole if is_report or streamed is None else streamed
        found: Any = mine() if self.rows is None else whole().head(self.rows)
        if is_report:
            found.report(self.path, title=self.title, mask_below=self.mask_below)
        elif self.path is None:
            batches = [found] if isinstance(found, Patterns) else found
            files.write(batches, sys.stdout.buffer, self.format)
        else:
            found.save(self.path)
        say(found.header())


def are_one_file(first: str | None, second: str | None) -> bool:
    """Say whether two names are of the same file, which need not exist yet."""
    one, other = (Path(name or "").expanduser() for name in (first, second))
    both_exist = one.exists() and other.exists()
    is_same = one.samefile(other) if both_exist else one.resolve() == other.resolve()
    return bool(first and second) and is_same


def destination(
    *,
    output: OutputFile = None,
    to: Literal["table", "csv", "tsv", "jsonl", "spmf"] | None = None,
    rows: int | None = None,
    title: str | None = None,
    mask_below: int | None = None,
) -> Destination:
    """Decide where a result goes.

    Parameters
    ----------
    output
        A .parquet, .csv, .tsv, .jsonl or .spmf file to write, or a report as .html. Except for a
        report, itemsets, rules and sequences need not fit in memory.
    to
        What to print. By default a table on a terminal, and CSV in a pipe.
    rows
        Give only so many of the best patterns. By default a table has 20, and the rest have all.
    title
        The heading of a report.
    mask_below
        In a report, hide the counts from 1 to below this, and the figures that give them away.
        By default only the patterns of a single row are left out. With 1, none is.
    """
    if output is not None and to is not None:
        raise OptionError("The suffix of -o chooses the format, so leave out `to=`.")
    format = files.format_of(output) if output is not None else to
    if format == files.REPORT:
        import_extra("plotly", "plot")
    elif title is not None or mask_below is not None:
        raise OptionError("`title=` and `mask_below=` are for a report. Add -o report.html.")
    return Destination(
        output,
        format or ("table" if sys.stdout.isatty() else "csv"),
        None if rows is None else whole_number("rows", rows, 0),
        title,
        None if mask_below is None else whole_number("mask_below", mask_below, 1),
    )
