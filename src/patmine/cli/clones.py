"""The command for copied code."""

from functools import partial
from typing import Annotated

from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.text.clones.find import find_clones
from patmine.text.clones.source import read_code

Sources = Annotated[list[str], Parameter(help="Folders or files of source code.")]


@with_options_of(reading=read_code, mining=find_clones, output=destination)
def clones(paths: Sources, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find copied code, and the names that someone forgot to change in it."""
    place = destination(**output).apart_from(*paths)
    code = read_code(paths, **reading)
    say(repr(code))
    place.deliver(partial(find_clones, code, progress=reading.get("progress"), **mining))
