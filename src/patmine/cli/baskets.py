"""The commands for itemsets and rules."""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

import polars as pl
from cyclopts import Parameter

from patmine.cli.output import File, destination
from patmine.cli.reading import read_aloud, read_either
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.text import cell_texts
from patmine.data.baskets import Baskets
from patmine.io.baskets import read_baskets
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
        baskets: Any = read_aloud(file, reading | table)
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


def _source(file: str, reading: Keywords, mining: Keywords) -> Baskets | str:
    """Read the baskets, unless the algorithm may read the file in chunks."""
    return (
        file
        if mining.get("algorithm") == "partition" and not reading
        else read_aloud(file, reading)
    )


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
