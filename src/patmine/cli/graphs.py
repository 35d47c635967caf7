"""The commands for graphs."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.graphs.mine import mine_subgraphs, stream_subgraphs
from patmine.graphs.regions.find import find_regions
from patmine.io.graphs import UNLABELLED, read_graphs

GraphFile = Annotated[
    str,
    Parameter(
        help="gSpan text, a TU folder, a table of edges, SMILES or SDF, or - for standard input."
    ),
]


@with_options_of(reading=read_graphs, mining=mine_subgraphs, output=destination)
def subgraphs(file: GraphFile, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find the fragments that many graphs hold, or that set a class apart."""
    inputs = file, reading.get("vertices"), reading.get("target_file"), mining.get("attributes")
    place = destination(**output).apart_from(*inputs, *map(str, Path(file).glob("*.txt")))
    graphs = read_graphs(file, **reading)
    say(repr(graphs))
    place.deliver(
        partial(mine_subgraphs, graphs, **mining), partial(stream_subgraphs, graphs, **mining)
    )


@with_options_of(reading=read_graphs, mining=find_regions, output=destination)
def regions(
    file: GraphFile,
    after: str | None = None,
    /,
    *,
    reading: Keywords,
    mining: Keywords,
    output: Keywords,
) -> None:
    """Find the part of a network that is dense, has grown denser, or has many marks.

    Parameters
    ----------
    after
        A later graph on the same vertices, to contrast with the first.
    """
    place = destination(**output).apart_from(file, after, reading.get("vertices"))
    graphs = [read_graphs(name, **reading) for name in (file, after) if name]
    notes = (note for graph in graphs for note in (graph.summary, *graph.notes))
    say("\n".join(note for note in notes if note != UNLABELLED))
    place.deliver(partial(find_regions, *graphs, **mining))
