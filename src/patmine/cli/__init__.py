"""The ``patmine`` command."""

import gc
import math
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from cyclopts import App, CycloptsError, Group, Parameter

from patmine import __version__
from patmine.cli.menu import COMMANDS
from patmine.cli.messages import say
from patmine.core.errors import PatmineError


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    app = App(
        name="patmine",
        help="Find the patterns in baskets, tables, event logs, graphs, places and text.",
        help_format="plaintext",
        version=__version__,
        group_commands=Group("Help", sort_key=math.inf),
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    order = count()
    for heading, modules in COMMANDS.items():
        group = Group(heading, sort_key=next(order))
        for module, commands in modules.items():
            for name, summary in commands.items():
                function = f"patmine.cli.{module}:{name.replace('-', '_')}"
                app.command(function, name=name, help=summary, group=group, sort_key=next(order))
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        say(f"Error: {error}")
        return 2
    except BrokenPipeError:
        return 141
    except (PatmineError, OSError) as error:
        say(f"Error: {error}")
        return 1
    except MemoryError:
        say("Error: The machine ran out of memory. Try a smaller input or a higher threshold.")
        return 1
    except KeyboardInterrupt:
        say("Stopped.")
        return 130
    return 0


def main() -> None:
    """Run the process's command, and end the process."""
    # Collecting garbage during imports, and tearing modules down, would be a third of a short run.
    gc.disable()
    # Ending like Ctrl-C removes a half-written file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)
