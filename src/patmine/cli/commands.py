"""What each command does."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal

import polars as pl
from cyclopts import Parameter

from patmine import compare as comparing
from patmine.cli.contrast import find_contrasts
from patmine.cli.messages import for_command_line, say
from patmine.cli.output import File, destination
from patmine.cli.reading import read_any, read_as_baskets, read_either
from patmine.cli.signatures import Keywords, with_options_of
from patmine.contrast.mine import mine_contrasts
from patmine.core.errors import OptionError, PatmineError
from patmine.core.options import whole_number
from patmine.core.text import cell_texts, text_table
from patmine.data.baskets import Baskets
from patmine.io.baskets import read_baskets
from patmine.io.graphs import read_graphs
from patmine.io.sequences import read_sequences
from patmine.io.table import read_table
from patmine.itemsets.mine import count_itemsets, mine_itemsets, stream_itemsets
from patmine.patterns.base import Patterns
from patmine.patterns.stream import PatternStream, load
from patmine.rules.means import mine_mean_rules
from patmine.rules.mine import mine_rules, stream_rules
from patmine.rules.multilevel import mine_multilevel
from patmine.rules.result import Rules


@with_options_of(mining=mine_itemsets, reading=read_baskets, table=read_table, output=destination)
def itemsets(
    file: File,
    /,
    *,
    count: Annotated[bool, Parameter(negative=(), help="Print only how many there are.")] = False,
    mining: Keywords,
    reading: Keywords,
    table: Keywords,
    output: Keywords,
) -> None:
    """Find the sets of items that many baskets hold."""
    if not count:
        _mine(mine_itemsets, stream_itemsets, file, mining, reading | table, output)
    elif output:
        raise OptionError("--count prints one number, so it takes no -o, --to or --rows.")
    else:
        # Python refuses to print an integer of thousands of digits by itself.
        print(Decimal(count_itemsets(_source(file, reading | table, mining), **mining)))


@with_options_of(mining=mine_rules, reading=read_baskets, table=read_table, output=destination)
def rules(
    file: File, /, *, mining: Keywords, reading: Keywords, table: Keywords, output: Keywords
) -> None:
    """Find association rules."""
    _mine(mine_rules, stream_rules, file, mining, reading | table, output)


@with_options_of(mining=mine_multilevel, reading=read_baskets, output=destination)
def multilevel(file: File, /, *, mining: Keywords, reading: Keywords, output: Keywords) -> None:
    """Find the frequent sets of items and of their groups."""
    _mine(mine_multilevel, mine_multilevel, file, mining, reading, output)


@with_options_of(mining=mine_mean_rules, table=read_table, output=destination)
def means(file: File, /, *, mining: Keywords, table: Keywords, output: Keywords) -> None:
    """Find rules about the mean of a number."""
    place = destination(**output).apart_from(file)
    found = mine_mean_rules(read_table(file, **table), **mining)
    place.deliver(lambda: found)


@with_options_of(reading=read_baskets, table=read_table)
def recommend(
    saved: str,
    file: File,
    /,
    *,
    top: int = 5,
    by: str = "confidence",
    reading: Keywords,
    table: Keywords,
) -> None:
    """Suggest items for baskets, from saved rules, as CSV.

    Parameters
    ----------
    saved
        Rules that were saved as Parquet.
    top
        The most suggestions for a basket.
    by
        The measure or expression that says which rule is better.
    """
    found = load(saved)
    if not isinstance(found, Rules):
        raise OptionError(f"That file holds {found.name}. Save rules with `patmine rules -o`.")
    if not found.vocabulary.are_conditions:
        baskets: Any = _read(file, reading | table)
    else:
        baskets = (
            read_either(file, reading | table | {"format": "table"}) if reading | table else file
        )
    frame = found.recommend(baskets, whole_number("top", top, 1), by=by)
    if frame["basket"].dtype == pl.Struct:
        frame = frame.with_columns(pl.col("basket").struct.json_encode())
    texts = (cell_texts(frame[name].cast(pl.String)) for name in ("basket", "item"))
    sides = found.to_text().select(found.part_names)[frame["rule"]]
    sys.stdout.write(frame.with_columns(*texts, *sides).write_csv())


@with_options_of(mining=mine_contrasts, table=read_table, baskets=read_baskets, output=destination)
def contrast(
    file: File,
    after: Annotated[
        str | None, Parameter(help="A later file, to contrast with the first.")
    ] = None,
    /,
    *,
    holdout: float | None = None,
    check: str | None = None,
    site: str | None = None,
    findings: Annotated[bool, Parameter(negative=())] = False,
    mining: Keywords,
    table: Keywords,
    baskets: Keywords,
    output: Keywords,
) -> None:
    """Find what sets one group of rows apart from the others.

    Parameters
    ----------
    holdout
        Hold back this share of a table's rows, and test the patterns on them.
    check
        Test the patterns on the rows of this file.
    site
        Test the patterns within each value of this column, which makes no conditions.
    findings
        Print a sentence for each pattern.
    """
    place = destination(**output).apart_from(file, after, check, mining.get("context"))
    if findings and output.keys() - {"rows"}:
        raise OptionError("--findings prints sentences, so it takes no -o or --to.")
    found = find_contrasts(file, after, table | baskets, mining, holdout, check, site)
    if findings:
        say(found.header())
        for finding in (found if place.rows is None else found.head(place.rows)).findings():
            print(finding)
    else:
        place.deliver(lambda: found)


@with_options_of(reading=read_baskets, table=read_table, log=read_sequences, graphs=read_graphs)
def profile(
    file: File, /, *, reading: Keywords, table: Keywords, log: Keywords, graphs: Keywords
) -> None:
    """Describe baskets, sequences or graphs and the thresholds worth trying, or a table."""
    described = read_any(file, reading | table | log | graphs).profile()
    print(replace(described, notes=tuple(map(for_command_line, described.notes))))


@with_options_of(output=destination)
def show(file: str, /, *, by: str | None = None, output: Keywords) -> None:
    """Print or convert a result that was saved as Parquet.

    Parameters
    ----------
    file
        The saved result.
    by
        A measure to show and to order by, best first.
    """
    place = destination(**output)
    found = load(file)
    found = found if by is None else found.with_measures(by).sort(by)
    place.deliver(lambda: found)


def algorithms() -> None:
    """List the algorithms that --algorithm takes."""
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
    compared = comparing.compare_algorithms(_read(file, reading | table), **racing)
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
        "groceries", the table "customers", the log "clicks", or an Agrawal-Srikant name such as
        T10I4D100K.
    seed
        Chooses the data.
    """
    from patmine import datasets

    if name == "customers":
        sys.stdout.write(datasets.customers(seed=seed).frame.write_csv())
        return
    if name == "clicks":
        sys.stdout.write(datasets.clicks(seed=seed).write_csv(datetime_format="%F %T"))
        return
    is_named = name == "groceries"
    baskets = (
        datasets.groceries(seed=seed) if is_named else datasets.agrawal_srikant(name, seed=seed)
    )
    line = pl.col("items").cast(pl.List(pl.String)).list.join("," if is_named else " ")
    for frame in baskets.to_polars().iter_slices(100_000):
        sys.stdout.write(frame.select(line).write_csv(include_header=False, quote_style="never"))


def _read(file: str, reading: Keywords) -> Baskets:
    baskets = read_as_baskets(file, reading)
    say(repr(baskets))
    return baskets


def _source(file: str, reading: Keywords, mining: Keywords) -> Baskets | str:
    """Read the baskets, unless the algorithm may read the file in chunks."""
    return file if mining.get("algorithm") == "partition" and not reading else _read(file, reading)


def _mine(
    mine: Callable[..., Patterns],
    stream: Callable[..., Patterns | PatternStream[Any]],
    file: str,
    mining: Keywords,
    reading: Keywords,
    output: Keywords,
) -> None:
    inputs = map(mining.get, ["attributes", "taxonomy", "beliefs", "min_item_counts"])
    place = destination(**output).apart_from(file, *inputs)
    baskets = _source(file, reading, mining)
    place.deliver(partial(mine, baskets, **mining), partial(stream, baskets, **mining))
