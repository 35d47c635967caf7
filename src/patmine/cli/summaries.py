"""The command for summaries."""

from patmine.cli.messages import say
from patmine.cli.output import File, destination
from patmine.cli.profile import read_any
from patmine.cli.signatures import Keywords, with_options_of
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.sequences import read_sequences
from patmine.io.table import read_table
from patmine.summaries import mine


@with_options_of(
    mining=mine.summarize,
    reading=read_baskets,
    table=read_table,
    log=read_sequences,
    output=destination,
)
def summarize(
    file: File,
    /,
    *,
    mining: Keywords,
    reading: Keywords,
    table: Keywords,
    log: Keywords,
    output: Keywords,
) -> None:
    """Find a few patterns that together describe the data."""
    place = destination(**output).apart_from(file, log.get("target_file"))
    data = read_any(file, reading | table | log)
    if isinstance(data, Table):
        data = read_baskets(data, target=reading.get("target"))
    say(repr(data))
    place.deliver(lambda: mine.summarize(data, **mining))
