"""One call to a miner: its threads, its limits on time and memory, and its progress bar."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import psutil

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, TooManyPatterns, quoted
from patmine.core.options import byte_size, whole_number
from patmine.core.tasks import Crew, Piece, Pieces, Result, Task

if TYPE_CHECKING:
    from rich.progress import Progress

_MOST_MEMORY_BY_DEFAULT = 8 * 10**9
_FITS_ANYWHERE = 1 << 23
_HEAD_START_SECONDS = 0.003
_MOST_UNREAD = 1 << 26
_MOST_THREADS = 1024
_CHUNK = 1 << 15
_QUICK = 1 << 20
_BAR_AFTER_SECONDS = 1.0
_BYTES_BUILT_A_SECOND = 10**9

# Whoever sets this hears the share done and the patterns found, of all runs on their thread. An
# exception from it ends the run as Ctrl-C does.
OBSERVER: ContextVar[Callable[[float, int], None] | None] = ContextVar("observer", default=None)


class Run:
    """The resources of one call. Every stage of the call draws on the same ones.

    Attributes
    ----------
    stopped_by
        The limit that cut the answer short, if one did.
    found
        The patterns so far, for the progress bar and for errors.
    advice
        What to try when the answer does not fit.
    """

    def __init__(
        self,
        threads: int | None = None,
        time_limit: float | None = None,
        max_memory: int | str | None = None,
        progress: bool | None = None,
        advice: str = "",
    ) -> None:
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
            raise OptionError(f"`time_limit=` is in seconds, above 0, not {quoted(time_limit)}.")
        self.threads = _cores() if threads is None else whole_number("threads", threads, 1)
        self._surely_fits = _FITS_ANYWHERE
        if max_memory is not None:
            self.max_memory = self._surely_fits = byte_size("max_memory", max_memory)
        self.time_limit = time_limit
        self.advice = advice
        self.stopped_by: str | None = None
        self.found = 0
        self._held = 0
        self._started = time.monotonic()
        self._seconds = math.inf if time_limit is None else time_limit
        self._progress = bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress

    @cached_property
    def max_memory(self) -> int:
        """The limit in bytes. Asking the system takes as long as a small search."""
        return min(_available_memory() // 2, _MOST_MEMORY_BY_DEFAULT)

    def hold(self, size: int) -> None:
        """Count `size` more bytes against `max_memory`, or fewer if it is negative."""
        self.check_room(size)
        self._held += size

    def check_room(self, size: int) -> None:
        """Raise `TooManyPatterns` unless `size` more bytes fit."""
        total = self._held + size
        if size > 0 and total > self._surely_fits and total > self.max_memory:
            so_far = f" after {self.found:,} patterns" if self.found else ""
            raise TooManyPatterns(
                f"The search passed `max_memory=` ({_in_units(self.max_memory)}){so_far}. "
                f"{self.advice}".strip()
            )

    def keep(self, patterns: int, size: int) -> None:
        """Account for patterns that will take `size` bytes in the result."""
        self.found += patterns
        self.hold(size)
        # The time to build the result comes out of the limit too.
        self._seconds -= size / _BYTES_BUILT_A_SECOND

    @property
    def seconds_left(self) -> float:
        """What remains of the time limit, which is infinite if there is none."""
        return self._started + self._seconds - time.monotonic()

    def may_go_on(self) -> bool:
        """Say whether there is time for more, and note it if not."""
        self._report(lambda: 1)
        if self.seconds_left < 0:
            self.stopped_by = self.stopped_by or "time_limit"
        return not self.stopped_by

    def results(
        self,
        task: Task[Result],
        watch: Callable[[Result], int | None] = lambda _: 0,
        *,
        paced: bool = False,
        time_share: float = 1.0,
        is_sliced: bool = False,
    ) -> Generator[Result]:
        """Run a task on all threads and yield its results in order.

        It ends early once `time_share` of the time limit has passed. If `paced`, threads wait for
        the reader, so that memory stays flat. `Crew` explains `watch`. A task that `is_sliced`
        has only short steps, and starts on this thread: most end before another could start.
        """

        def limit_reached() -> str | None:
            if time.monotonic() - self._started > self._seconds * time_share:
                return "time_limit"
            # Whoever sets a time limit takes a partial answer, so end in good order.
            # An early stage leaves most of the room to those that build on its result.
            if self.time_limit and self._held > 0.75 * self.max_memory * time_share**3:
                return "max_memory"
            return None

        head_start = time.monotonic() + min(_HEAD_START_SECONDS, self._seconds) * is_sliced
        while not task.done and time.monotonic() < head_start:
            if watch(result := task.step()) is not None:
                yield result
        if task.done:
            return
        crew = Crew(
            task,
            threads=min(self.threads, _MOST_THREADS),
            watch=watch,
            should_stop=lambda: time_share < math.inf and limit_reached() is not None,
            most_unread=min(_MOST_UNREAD, self.max_memory // 4) if paced else None,
        )
        whole = task.remaining() or 1

        def share_left() -> float:
            return crew.remaining() / whole

        with closing(_Bar(self._started if self._progress else math.inf)) as bar:

            def tick() -> None:
                bar.show(share_left, self.found)
                self._report(share_left)

            yield from crew.results(tick)
        if crew.stopped_early:
            self.stopped_by = self.stopped_by or limit_reached() or "max_memory"

    def map(self, work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
        """Apply `work` to every piece on all threads, whatever the time limit."""
        pieces = list(pieces)
        if len(pieces) == 1:
            return [work(pieces[0])]
        task = Pieces(lambda piece: (work(piece), ()), pieces)
        return list(self.results(task, time_share=math.inf))

    def _report(self, share_left: Callable[[], float]) -> None:
        if observe := OBSERVER.get():
            observe(max(0, 1 - share_left()), self.found)


def interruptibly(work: Callable[[], Result], size: int) -> Result:
    """Call `work`, on another thread if it is large, so that Ctrl-C does not wait for its end."""
    if size < _QUICK:
        return work()
    task = Pieces(lambda _: (work(), ()), [None])
    (result,) = Run(threads=1, progress=False).results(task)
    return result


def by_chunks(compute: Callable[[slice], Array], length: int) -> Array:
    """Compute a long array a chunk at a time, on all cores, so that temporaries stay in cache."""
    first = compute(slice(_CHUNK))
    if length <= _CHUNK:
        return first
    out = np.empty(length, first.dtype)

    def fill(start: int) -> None:
        for chunk in range(start, min(start + 16 * _CHUNK, length), _CHUNK):
            out[chunk : chunk + _CHUNK] = compute(slice(chunk, chunk + _CHUNK))

    Run(progress=False).map(fill, range(0, length, 16 * _CHUNK))
    return out


class _Bar:
    """A progress bar on standard error, for work that turns out to be slow."""

    def __init__(self, started: float) -> None:
        self._due = started + _BAR_AFTER_SECONDS
        self._display: Progress | None = None

    def show(self, share_left: Callable[[], float], found: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 0.1
        if self._display is None:
            from rich.console import Console
            from rich.progress import Progress

            self._display = Progress(
                *Progress.get_default_columns()[:-1],
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._display.add_task("", total=1)
            self._display.start()
        self._display.update(
            self._display.task_ids[0],
            completed=max(0, 1 - share_left()),
            description=f"{found:,} patterns" if found else "Working",
        )

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()


def _available_memory() -> int:
    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # psutil sees the host's memory, not a container's
        allowed = int(Path("/sys/fs/cgroup/memory.max").read_text())
        available = min(available, allowed - psutil.Process().memory_info().rss)
    return available


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _in_units(size: int) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
