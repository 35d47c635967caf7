"""The ``patmine`` command."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from cyclopts import App, CycloptsError, Parameter

from patmine import __version__
from patmine.cli.messages import say
from patmine.core.errors import PatmineError

# Each is imported only when it runs, so that the list of them prints at once.
_COMMANDS = {
    "itemsets": "Find the sets of items that many baskets hold.",
    "rules": "Find association rules.",
    "recommend": "Suggest items for baskets, from saved rules, as CSV.",
    "multilevel": "Find the frequent sets of items and of their groups.",
    "means": "Find rules about the mean of a number.",
    "contrast": "Find what sets one group of rows apart from the others.",
    "classify": "Cross-validate a classifier, and print its scores and its patterns.",
    "summarize": "Find a few patterns that together describe the data.",
    "profile": "Describe baskets and the thresholds worth trying, or the columns of a table.",
    "show": "Print or convert a result that was saved as Parquet.",
    "algorithms": "List the algorithms that --algorithm takes.",
    "compare": "Time algorithms for itemsets side by side, and check that they agree.",
    "sample": "Print generated baskets to try patmine on.",
}


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    app = App(
        name="patmine",
        help="Find the patterns in baskets.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"patmine.cli.commands:{name}", name=name, help=summary, sort_key=order)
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
