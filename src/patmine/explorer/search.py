"""A search on a thread of its own, which says how far it is and can be cancelled."""

import threading
from collections.abc import Callable

from patmine.core.errors import PatmineError
from patmine.core.run import OBSERVER
from patmine.patterns.base import Patterns


class _Cancelled(BaseException):
    """Unwinds a search, as Ctrl-C does."""


class Search:
    """Starts at once.

    Attributes
    ----------
    share, n_found
        The part of the present stage that is done, and the patterns so far.
    found, message
        The result, or why there is none.
    """

    def __init__(self, mine: Callable[[], Patterns]) -> None:
        self.share, self.n_found = 0.0, 0
        self.found: Patterns | None = None
        self.message = "The search failed, which is a fault in patmine. The terminal says more."
        self._ended = threading.Event()
        threading.Thread(target=self._work, args=[mine], daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Say whether the search has ended, after waiting a little for that."""
        return self._ended.wait(seconds)

    def cancel(self) -> None:
        """End the search now. Its threads follow at their next pause."""
        if not self._ended.is_set():
            self.message = "The search was cancelled."
            self._ended.set()

    def _work(self, mine: Callable[[], Patterns]) -> None:
        OBSERVER.set(self._observe)
        try:
            found = mine()
            self._observe(1, len(found))
            self.found = found
        except _Cancelled:
            pass
        except PatmineError as error:
            self.message = str(error)
        except MemoryError:
            self.message = "The machine ran out of memory. Try a higher threshold."
        finally:
            self._ended.set()

    def _observe(self, share: float, n_found: int) -> None:
        if self._ended.is_set():
            raise _Cancelled
        self.share, self.n_found = share or self.share, n_found or self.n_found
