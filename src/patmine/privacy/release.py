"""Data that was changed so that it can be passed on."""

import shutil
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import polars as pl

from patmine.core.errors import OutputError, counted, import_extra
from patmine.core.text import printable, text_table
from patmine.patterns.files import created, format_of

_SHOWN = 5
# A spreadsheet would run these, also where it splits a line at semicolons.
_FORMULA = r"""(^|;)([\s"]*[=@]|[\s"]*[+-](?:[\d.]*[^\d.;]))"""


@dataclass(frozen=True, eq=False, repr=False)
class Release:
    """A table to pass on, with what was done to it.

    Attributes
    ----------
    figures
        The numbers in the `notes`, by name.
    mechanism
        After `randomize` or `perturb`, the keywords that `mine_perturbed` needs.
    """

    frame: pl.DataFrame
    notes: tuple[str, ...]
    figures: dict[str, float] = field(default_factory=dict)
    mechanism: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        shown = self._flat.head(_SHOWN)[:, :12].rename(printable)
        shown = shown.with_columns(pl.selectors.string().map_elements(printable, pl.String))
        return f"{self.header()}\n\n{text_table(shown, shutil.get_terminal_size((120, 0)).columns)}"

    def header(self) -> str:
        """Say in words what was done."""
        return "\n".join(map(printable, [f"{counted(len(self), 'row')} to release", *self.notes]))

    def to_polars(self) -> pl.DataFrame:
        """Return the rows."""
        return self.frame.clone()

    def to_pandas(self) -> Any:
        """Return the rows."""
        import_extra("pandas", "pandas")
        return self.frame.to_pandas()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rows alone, as .csv, .tsv or .parquet."""
        format = checked_format(path)
        with created(path) as file:
            if format == "parquet":
                self._flat.write_parquet(file)
            else:
                file.write(self.to_csv("\t" if format == "tsv" else ",").encode())

    def to_csv(self, separator: str = ",") -> str:
        """Return the rows as text, with an apostrophe before what a spreadsheet would run."""

        def defused(column: pl.Series) -> pl.Series:
            is_text = column.dtype in (pl.String, pl.Enum)
            return column.cast(pl.String).str.replace_all(_FORMULA, "$1'$2") if is_text else column

        flat = self._flat
        names = defused(pl.Series(flat.columns))
        frame = pl.DataFrame([defused(c).rename(n) for c, n in zip(flat, names, strict=True)])
        return frame.write_csv(separator=separator)

    @property
    def _flat(self) -> pl.DataFrame:
        return self.frame


def checked_format(path: str | PathLike[str]) -> str:
    """Return the format of a file that rows can be written to."""
    if (format := format_of(path)) not in ("csv", "tsv", "parquet"):
        raise OutputError("Rows are written as '.csv', '.tsv' or '.parquet'.")
    return format
