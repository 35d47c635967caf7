"""The commands that mine nothing of their own: for results, algorithms and samples."""

import shutil
import sys
from typing import Literal

import polars as pl

from patmine import compare as comparing
from patmine.cli.output import File, destination
from patmine.cli.reading import read_aloud
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import PatmineError
from patmine.core.text import text_table
from patmine.io.baskets import read_baskets
from patmine.io.table import read_table
from patmine.patterns.stream import load


@with_options_of(output=destination)
def show(
    file: str, /, *, where: str | None = None, by: str | None = None, output: Keywords
) -> None:
    """Print or convert a result that was saved as Parquet.

    Parameters
    ----------
    file
        The saved result.
    where
        A condition that the patterns must meet, such as 'lift > 2 and contains(tea)'.
    by
        A measure to show and to order by, best first.
    """
    place = destination(**output)
    found = load(file) if where is None else load(file).filter(where)
    found = found if by is None else found.with_measures(by).sort(by)
    place.deliver(lambda: found)


def algorithms() -> None:
    """List the algorithms that --algorithm and --miner take."""
    print(text_table(comparing.algorithms(), shutil.get_terminal_size((160, 0)).columns))


@with_options_of(racing=comparing.compare_algorithms, reading=read_baskets, table=read_table)
def compare(
    file: File,
    /,
    *,
    to: Literal["table", "csv"] = "table",
    racing: Keywords,
    reading: Keywords,
    table: Keywords,
) -> None:
    """Time algorithms for itemsets side by side, and check that they agree.

    Parameters
    ----------
    to
        What to print.
    """
    compared = comparing.compare_algorithms(read_aloud(file, reading | table), **racing)
    print(compared if to == "table" else compared.runs.write_csv().rstrip())
    if not compared.agree:
        raise PatmineError("The algorithms disagree, which is a fault in patmine.")
    if "crashed" in compared.runs["outcome"]:
        raise PatmineError("An algorithm crashed. Run it with `algorithm=` to see why.")


def sample(name: str = "groceries", /, *, seed: int = 0) -> None:
    """Print generated data to try patmine on.

    Parameters
    ----------
    name
        "groceries", the table "customers", the log "clicks", the places "town", the tracks "herds",
        "check-ins" and "commuter", the texts "articles", or an Agrawal-Srikant name such as
        T10I4D100K.
    seed
        Chooses the data.
    """
    from patmine import datasets

    if name == "customers":
        sys.stdout.write(datasets.customers(seed=seed).frame.write_csv())
        return
    if name in ("clicks", "town", "herds", "check-ins", "commuter", "articles"):
        rows = getattr(datasets, name.replace("-", "_"))(seed=seed)
        sys.stdout.write(rows.write_csv(datetime_format="%F %T"))
        return
    is_named = name == "groceries"
    baskets = (
        datasets.groceries(seed=seed) if is_named else datasets.agrawal_srikant(name, seed=seed)
    )
    line = pl.col("items").cast(pl.List(pl.String)).list.join("," if is_named else " ")
    for frame in baskets.to_polars().iter_slices(100_000):
        sys.stdout.write(frame.select(line).write_csv(include_header=False, quote_style="never"))
