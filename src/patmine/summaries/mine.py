"""`summarize`: a few patterns that describe all the data."""

from typing import Any, Literal, NamedTuple, get_args

from patmine.core.catalogue import algorithm_for
from patmine.core.errors import OptionError
from patmine.core.options import choice, takes_keywords_of, whole_number
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.io.baskets import read_baskets
from patmine.summaries.candidates import checked_limits

Method = Literal["slim", "krimp", "tiling", "surprise"]
DEFAULT_TOP = 20


class Job(NamedTuple):
    """A checked query, and the function that answers it."""

    method: Any
    data: Any
    query: dict[str, Any]
    run: Run


def checked_top(top: Any, default: int | None = DEFAULT_TOP) -> int | None:
    """Return the most patterns to find, or None for no limit."""
    return default if top == "auto" else None if top is None else whole_number("top", top, 1)


def plan_summary(
    data: Any,
    *,
    method: Method = "slim",
    top: int | Literal["auto"] | None = "auto",
    min_support: float | None = None,
    min_count: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    kind: Literal["auto", "frequent", "closed"] = "auto",
    restarts: int | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Job:
    """Check a query for a summary.

    Parameters
    ----------
    data
        Baskets, a table, sequences, or anything that `read_baskets` understands with no options.
    method
        "slim" and "krimp" find the code table that compresses the data. "tiling" covers the most
        cells. "surprise" finds the tiles that the sums of the rows and columns explain least.
    top
        Stop at so many patterns. By default at 20 tiles, and a code table has no limit.
    kind
        Krimp's candidates. "auto" is frequent sets with a threshold, and else closed ones.
    restarts
        Times to drop half of SLIM's finished table and search on, keeping the best. By default up
        to 8, while they are quick and they help. 0 is plain SLIM.
    seed
        Chooses those halves.
    """
    is_table = choice("method", method, get_args(Method)) in ("slim", "krimp")
    if kind != "auto" and method != "krimp":
        raise OptionError('`kind=` chooses the candidates of `method="krimp"`.')
    if min_size != 1 and is_table:
        raise OptionError("A code table holds the single items, so it takes no `min_size=`.")
    if isinstance(data, Sequences) and method != "slim":
        raise OptionError("Sequences are summarized by compression. Leave out `method=`.")
    data, name = (data, "sqs") if isinstance(data, Sequences) else (read_baskets(data), method)
    query: dict[str, Any] = {
        "method": name,
        "top": checked_top(top, None if is_table else DEFAULT_TOP),
    }
    limits = checked_limits(len(data), min_support, min_count, min_size, max_size)
    if method == "krimp":
        if is_open := min_support is None and min_count is None:
            del limits["min_count"]
        kind = ("closed" if is_open else "frequent") if kind == "auto" else kind
        query["kind"] = choice("kind", kind, ("frequent", "closed"))
    if name == "slim" and query["top"] is None:
        query["restarts"] = "auto" if restarts is None else whole_number("restarts", restarts, 0)
        query["seed"] = whole_number("seed", seed, 0)
    elif restarts:
        raise OptionError("`restarts=` is for SLIM on baskets or tables, with no `top=`.")
    run = Run(threads, time_limit, max_memory, progress, "Raise `min_support=`.")
    return Job(algorithm_for("summaries", name), data, query | limits, run)


@takes_keywords_of(plan_summary)
def summarize(job: Job) -> Any:
    """Find a few patterns that together describe the data.

    Examples
    --------
    >>> baskets = [list(row) for row in "BEF BCD AEF ABCDE BCDE BCDEF ABCDEF".split()]
    >>> table = summarize(baskets)
    >>> [("".join(row["pattern"]), row["usage"]) for row in table[:2]]
    [('BCD', 5), ('EF', 4)]
    >>> round(table.figures["ratio"], 3)
    0.618
    """
    return job.method(job.data, job.query, job.run)
