"""The command that opens the explorer."""

from patmine.cli.messages import for_command_line, say
from patmine.cli.output import File
from patmine.cli.profile import read_any
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError, import_extra
from patmine.explorer.source import Source
from patmine.io.baskets import read_baskets
from patmine.io.graphs import read_graphs
from patmine.io.sequences import read_sequences
from patmine.io.table import read_table
from patmine.patterns.parquet import is_saved_result
from patmine.patterns.stream import load


@with_options_of(reading=read_baskets, table=read_table, log=read_sequences, graphs=read_graphs)
def explore(
    file: File,
    /,
    *,
    port: int = 0,
    reading: Keywords,
    table: Keywords,
    log: Keywords,
    graphs: Keywords,
) -> None:
    """Explore data, or a saved result, on a local page.

    Parameters
    ----------
    port
        The port of 127.0.0.1 to listen on. With 0, any free one.
    """
    import_extra("dash", "explore")
    from patmine.explorer.server import serve

    if not 0 <= port < 1 << 16:
        raise OptionError(f"`port=` is from 0 to 65535, not {port}.")
    server, address = serve(source_of(file, reading | table | log | graphs), port, for_command_line)
    say("Open this address, and keep it to yourself. Ctrl-C ends the explorer.")
    print(address, flush=True)
    server.serve_forever()


def source_of(file: str, options: Keywords) -> Source:
    """Read the one file that the explorer will know."""
    if not is_saved_result(file):
        say(repr(data := read_any(file, options)))
        return Source(file, data, options)
    for name in options:
        raise OptionError(f"`{name}=` is for data, and this is a saved result.")
    return Source(file, load(file), options)
