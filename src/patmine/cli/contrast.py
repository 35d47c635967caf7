"""The command for contrasts: reading, mining and checking them."""

from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import File, destination
from patmine.cli.reading import read_for_contrast
from patmine.cli.signatures import Keywords, with_options_of
from patmine.contrast.mine import mine_contrasts
from patmine.contrast.result import Contrasts
from patmine.core.errors import OptionError
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.table import read_table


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
    found = _found(file, after, table | baskets, mining, holdout, check, site)
    if findings:
        say(found.header())
        for finding in (found if place.rows is None else found.head(place.rows)).findings():
            print(finding)
    else:
        place.deliver(lambda: found)


def _found(
    file: str,
    after: str | None,
    reading: Keywords,
    mining: Keywords,
    holdout: float | None,
    check: str | None,
    site: str | None,
) -> Contrasts:
    """Mine one file or two, and test the patterns on other rows if that is asked for."""
    target = mining.get("target")
    if (target is None) == (after is None):
        raise OptionError("Name the column of classes in `target=`, or else give two files.")
    if (holdout is not None and check) or (after and (holdout is not None or check or site)):
        raise OptionError("Give one of --holdout and --check, and only with a `target=`.")

    def read(name: str) -> Table | Baskets:
        data = read_for_contrast(name, reading, target)
        say(repr(data))
        return data

    data = tested = read(file)
    if isinstance(data, Baskets):
        if holdout is not None or site:
            raise OptionError("--holdout and --site are for tables. For baskets, use --check.")
        mining = mining | {"target": None}
    else:
        if site:
            data = replace(data, ignored=(*data.ignored, data.column(site).name))
        if holdout is not None:
            data, tested = data.split(holdout, seed=mining.get("seed", 0))
    if "context" in mining:
        mining = mining | {"context": read_for_contrast(mining["context"], reading, None)}
    found = mine_contrasts(data, after and read(after), **mining)
    if isinstance(data, Baskets) and target:  # baskets do not keep the name of their column
        query = {"target": target} | found.query
        found = replace(found, origin=replace(found.origin, query=query))
    if holdout is None and not check and not site:
        return found
    say(found.header())
    return found.evaluate(read(check) if check else tested, by=site)
