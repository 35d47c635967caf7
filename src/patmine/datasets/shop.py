"""A log of made-up users of a shop, some of whom cancel."""

import numpy as np
import polars as pl

from patmine.core.options import whole_number

_PAGES = ["home", "search", "view", "cart", "pay", "review", "profile", "offers", "help", "orders"]
_PAGES += ["wishlist", "share", "settings", "error", "invoice", "chat"]
_PURCHASE = ["search", "view", "cart", "pay"]
_COMPLAINT = ["error", "invoice", "chat"]
_START = np.datetime64("2024-01-01T00:00:00", "ms")


def clicks(users: int = 2000, *, seed: int = 0) -> pl.DataFrame:
    """Generate a log with the columns `user`, `time` and `event`, about 20 rows for each user.

    Many users go from search to view, cart and pay. Those who go from error to invoice and chat
    mostly end with "cancel", and few others do.

    Parameters
    ----------
    users
        The number of users.
    seed
        Chooses the data.
    """
    users = whole_number("users", users, 1)
    random = np.random.default_rng(whole_number("seed", seed, 0))
    lengths = random.integers(10, 31, users)
    starts = np.cumsum(lengths) - lengths
    weights = 1 / np.arange(2, len(_PAGES) + 2)
    events = random.choice(len(_PAGES), lengths.sum(), p=weights / weights.sum())
    for journey, share in (_PURCHASE, 0.4), (_COMPLAINT, 0.15):
        takes = random.random(users) < share
        places = (starts + lengths - 1)[takes]
        for page in reversed(journey):
            places = places - random.integers(1, 3, len(places))
            events[places] = _PAGES.index(page)
    cancels = random.random(users) < np.where(takes, 0.8, 0.05)
    events[(starts + lengths - 1)[cancels]] = len(_PAGES)
    seconds = np.cumsum(1 + random.exponential(90, len(events)).astype(np.int64))
    seconds += np.repeat(random.integers(0, 30 * 86_400, users) - seconds[starts], lengths)
    log = {
        "user": np.repeat(np.arange(1, users + 1), lengths),
        "time": _START + 1000 * seconds,
        "event": pl.Series([*_PAGES, "cancel"]).gather(events),
    }
    return pl.DataFrame(log).sort("time", maintain_order=True)
