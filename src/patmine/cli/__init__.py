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
    "sequences": "Find the events that follow each other, or that set a class apart.",
    "sequence-rules": "Find what follows what in sequences.",
    "episodes": "Find the events that follow each other again and again in one long log.",
    "periodic": "Find the sets of items that are never absent for long.",
    "subgraphs": "Find the fragments that many graphs hold, or that set a class apart.",
    "regions": "Find the part of a network that is dense, has grown denser, or has many marks.",
    "colocations": "Find the features whose points are often near each other.",
    "colocation-rules": "Find what stands near what.",
    "spatial-rules": "Find rules about what lies in, on and near places of one kind.",
    "groups": "Find the objects that move together: convoys, flocks and swarms.",
    "routes": "Find the regions, or the kinds of place, that are visited in turn.",
    "fine-routes": "Find where the kinds of place are that are visited in turn.",
    "routines": "Find the periods of each object's visits, and where it is when.",
    "phrases": "Find the runs of words that act as one.",
    "segment": "Cut texts into phrases and words, from saved phrases, as CSV.",
    "topics": "Find the topics of texts, and the phrases of each.",
    "clones": "Find copied code, and the names that someone forgot to change in it.",
    "images": "Find the patches that stand near each other in many images.",
    "classify": "Cross-validate a classifier, and print its scores and its patterns.",
    "summarize": "Find a few patterns that together describe the data.",
    "stream": "Mine a file, a pipe or a Kafka topic as it comes, and print results as JSON Lines.",
    "anonymity": "Measure a table's k-anonymity, l-diversity and t-closeness.",
    "anonymize": "Blur a table until every row hides among like ones.",
    "randomize": "Flip the items of each basket at random.",
    "perturb": "Keep each row of a table, or replace it by a random one.",
    "add-noise": "Add normal noise to columns of numbers.",
    "estimate": "Find the frequent itemsets of data that was randomized or perturbed.",
    "private-itemsets": "Find the commonest itemsets, with differential privacy.",
    "private-contrast": "Find what sets a class apart, with differential privacy.",
    "hide": "Delete few items from baskets, until some itemsets or rules cannot be mined.",
    "audit": "Bound the counts that a reader of a saved result can deduce.",
    "joint-itemsets": "Find the frequent itemsets of several parties, who keep their rows.",
    "profile": "Describe baskets, sequences or graphs and the thresholds worth trying, or a table.",
    "show": "Print or convert a result that was saved as Parquet.",
    "explore": "Explore data, or a saved result, on a local page.",
    "algorithms": "List the algorithms that --algorithm takes.",
    "compare": "Time algorithms for itemsets side by side, and check that they agree.",
    "warmup": "Compile the usual searches now, as for an image or a cluster.",
    "sample": "Print generated data to try patmine on.",
}
# The module of each command that is not in `commands`.
_MODULES = dict.fromkeys(["itemsets", "rules", "recommend", "multilevel", "means"], "baskets")
_MODULES |= dict.fromkeys(["sequences", "sequence-rules", "episodes", "periodic"], "sequences")
_MODULES |= dict.fromkeys(["subgraphs", "regions"], "graphs") | {"summarize": "summaries"}
_MODULES |= dict.fromkeys(["colocations", "colocation-rules", "spatial-rules"], "spatial")
_MODULES |= dict.fromkeys(["groups", "routes", "fine-routes", "routines"], "spatial")
_MODULES |= dict.fromkeys(
    ["anonymity", "anonymize", "randomize", "perturb", "add-noise"], "privacy"
)
_MODULES |= dict.fromkeys(["estimate", "private-itemsets", "private-contrast", "hide"], "privacy")
_MODULES |= dict.fromkeys(["audit", "joint-itemsets"], "privacy")
_MODULES |= dict.fromkeys(["phrases", "segment", "topics"], "phrases")
_MODULES |= {"stream": "streams"}
_MODULES |= {name: name for name in ("contrast", "classify", "explore", "profile", "warmup")}
_MODULES |= {name: name for name in ("clones", "images")}


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    app = App(
        name="patmine",
        help="Find the patterns in baskets, tables, event logs and graphs.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, summary) in enumerate(_COMMANDS.items()):
        function = f"patmine.cli.{_MODULES.get(name, 'commands')}:{name.replace('-', '_')}"
        app.command(function, name=name, help=summary, sort_key=order)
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
