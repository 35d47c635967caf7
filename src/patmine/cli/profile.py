"""The command that describes any data, and its choice of a reader."""

import inspect
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from patmine.cli.messages import for_command_line
from patmine.cli.output import File
from patmine.cli.reading import OF_BASKETS, OF_TABLES, read_either
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.data.baskets import Baskets
from patmine.data.graphs import Graphs
from patmine.data.sequences import Sequences
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.graphs import LAYOUTS as OF_GRAPHS
from patmine.io.graphs import holds_graphs, read_graphs
from patmine.io.reading import LAYOUTS
from patmine.io.sequences import LAYOUTS as OF_SEQUENCES
from patmine.io.sequences import read_sequences
from patmine.io.spmf import HoldsSequences
from patmine.io.table import read_table

_OF_LOGS = set(inspect.signature(read_sequences).parameters)


@with_options_of(reading=read_baskets, table=read_table, log=read_sequences, graphs=read_graphs)
def profile(
    file: File, /, *, reading: Keywords, table: Keywords, log: Keywords, graphs: Keywords
) -> None:
    """Describe baskets, sequences or graphs and the thresholds worth trying, or a table."""
    described = read_any(file, reading | table | log | graphs).profile()
    print(replace(described, notes=tuple(map(for_command_line, described.notes))))


def read_any(file: str, options: Keywords) -> Baskets | Table | Sequences | Graphs:
    """Read graphs or sequences if the options or the file ask for them, else as `read_either`."""
    of_graphs = options.keys() - OF_BASKETS - OF_TABLES - _OF_LOGS
    if of_graphs or options.get("format") in OF_GRAPHS or holds_graphs(file):
        for name in sorted(options.keys() - inspect.signature(read_graphs).parameters.keys()):
            raise OptionError(f"`{name}=` is not for graphs.")
        return read_graphs(file, **options)
    of_logs = options.keys() - OF_BASKETS - OF_TABLES
    if not (of_logs or options.get("format") in {*OF_SEQUENCES} - {*LAYOUTS}):
        with suppress(*[HoldsSequences] * Path(file).is_file()):
            return read_either(file, options)
    for name in sorted(options.keys() - _OF_LOGS):
        raise OptionError(f"`{name}=` is not for sequences.")
    return read_sequences(file, **options)
