"""The commands that protect people. The private miners say nothing of the data that they read."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import polars as pl
from cyclopts import Parameter

from patmine import privacy
from patmine.cli.messages import say
from patmine.cli.output import File, are_one_file, destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.io.baskets import read_baskets
from patmine.io.columns import Columns
from patmine.io.opening import open_table
from patmine.io.reading import Reading, with_file_keywords
from patmine.io.table import read_table
from patmine.patterns.stream import load
from patmine.privacy.release import Release, checked_format

Output = Annotated[
    str | None,
    Parameter(
        alias="-o", help="A .csv, .tsv or .parquet file to write. By default CSV is printed."
    ),
]
Several = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]


@with_file_keywords
def _opened(
    file: str,
    *,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Columns:
    """Open a table, and leave its cells as they were written.

    Parameters
    ----------
    file
        Its name.
    """
    options = Reading(
        separator=separator, header=header, skip_rows=skip_rows, sheet=sheet, encoding=encoding
    )
    return open_table(file, options)


@with_options_of(measuring=privacy.measure_anonymity, table=read_table)
def anonymity(file: File, /, *, measuring: Keywords, table: Keywords) -> None:
    """Measure a table's k-anonymity, l-diversity and t-closeness."""
    table["categories"] = [*table.get("categories", ()), *measuring["quasi_identifiers"]]
    print(privacy.measure_anonymity(read_table(file, **table), **measuring))


@with_options_of(levels=privacy.anonymize, table=read_table)
def anonymize(file: File, /, *, output: Output = None, levels: Keywords, table: Keywords) -> None:
    """Blur a table until every row hides among like ones."""
    _release(output, lambda: privacy.anonymize(_said(read_table(file, **table)), **levels), file)


@with_options_of(flipping=privacy.randomize, reading=read_baskets)
def randomize(
    file: File, /, *, output: Output = None, flipping: Keywords, reading: Keywords
) -> None:
    """Flip the items of each basket at random."""
    make = partial(privacy.randomize, _said(read_baskets(file, **reading)), **flipping)
    _release(output, make, file, _items_apart(file, flipping))


@with_options_of(changing=privacy.perturb, table=_opened)
def perturb(file: File, /, *, output: Output = None, changing: Keywords, table: Keywords) -> None:
    """Keep each row of a table, or replace it by a random one."""
    _release(output, lambda: privacy.perturb(_opened(file, **table), **changing), file)


@with_options_of(noise=privacy.add_noise, table=read_table)
def add_noise(file: File, /, *, output: Output = None, noise: Keywords, table: Keywords) -> None:
    """Add normal noise to columns of numbers."""
    _release(output, lambda: privacy.add_noise(_said(read_table(file, **table)), **noise), file)


@with_options_of(mining=privacy.mine_perturbed, output=destination)
def estimate(file: File, /, *, mining: Keywords, output: Keywords) -> None:
    """Find the frequent itemsets of data that was randomized or perturbed."""
    destination(**output).apart_from(file).deliver(partial(privacy.mine_perturbed, file, **mining))


@with_options_of(mining=privacy.mine_private_itemsets, reading=read_baskets, output=destination)
def private_itemsets(
    file: File, /, *, mining: Keywords, reading: Keywords, output: Keywords
) -> None:
    """Find the commonest itemsets, with differential privacy."""
    place = destination(**output).apart_from(file, _items_apart(file, mining))
    place.deliver(partial(privacy.mine_private_itemsets, read_baskets(file, **reading), **mining))


@with_options_of(mining=privacy.mine_private_contrasts, table=_opened, output=destination)
def private_contrast(file: File, /, *, mining: Keywords, table: Keywords, output: Keywords) -> None:
    """Find what sets a class apart, with differential privacy."""
    place = destination(**output).apart_from(file)
    place.deliver(partial(privacy.mine_private_contrasts, _opened(file, **table), **mining))


@with_options_of(thresholds=privacy.hide_itemsets, reading=read_baskets)
def hide(
    file: File,
    /,
    *,
    itemset: Several = None,
    rule: Several = None,
    min_confidence: float | None = None,
    output: Output = None,
    thresholds: Keywords,
    reading: Keywords,
) -> None:
    """Delete few items from baskets, until some itemsets or rules cannot be mined.

    Parameters
    ----------
    itemset
        A set to hide, like "tea, jam". Repeat it for several.
    rule
        A rule to hide, like "tea, jam -> bread". Repeat it for several.
    min_confidence
        The confidence that a rule must stay under, unless its support is too low.
    """
    if bool(itemset) == bool(rule) or bool(rule) != (min_confidence is not None):
        raise OptionError("Give --itemset, or else --rule with `min_confidence=`.")
    baskets = _said(read_baskets(file, **reading))
    if min_confidence is None:
        make = partial(privacy.hide_itemsets, baskets, itemset, **thresholds)
    else:
        make = partial(
            privacy.hide_rules, baskets, rule, min_confidence=min_confidence, **thresholds
        )
    _release(output, make, file)


@with_options_of(search=privacy.audit)
def audit(saved: str, /, *, itemset: Several = None, search: Keywords) -> None:
    """Bound the counts that a reader of a saved result can deduce, as CSV.

    Parameters
    ----------
    saved
        Itemsets or rules that were saved as Parquet.
    itemset
        A set to keep secret, like "tea, jam". Repeat it for several. By default, the sets that are
        not released although all their subsets are, and that provably occur.
    """
    release = load(saved)
    frame, vocabulary = privacy.audit(release, itemset, **search), release.vocabulary
    items = vocabulary.codes_of(frame["pattern"].explode(empty_as_null=False))
    patterns = vocabulary.spell(Ragged.from_lengths(frame["pattern"].list.len().to_numpy(), items))
    sys.stdout.write(frame.with_columns(pattern=pl.Series(patterns)).write_csv())


@with_options_of(mining=privacy.mine_jointly, reading=read_baskets, output=destination)
def joint_itemsets(file: File, /, *, mining: Keywords, reading: Keywords, output: Keywords) -> None:
    """Find the frequent itemsets of several parties, who keep their rows."""
    place = destination(**output).apart_from(file, mining["items"])
    place.deliver(partial(privacy.mine_jointly, _said(read_baskets(file, **reading)), **mining))


def _said(data: Any) -> Any:
    say(repr(data))
    return data


def _items_apart(file: str, options: Keywords) -> str:
    """Return the file of public items, unless it is the data."""
    if are_one_file(file, options["items"]):
        raise OptionError("`items=` is a public list. Items that come from the data give it away.")
    return str(options["items"])


def _release(output: str | None, make: Callable[[], Release], *inputs: str) -> None:
    if output is not None:
        checked_format(output)
        destination(output=output).apart_from(*inputs)
    release = make()
    if output is None:
        sys.stdout.write(release.to_csv())
    else:
        release.save(output)
    say(release.header())
