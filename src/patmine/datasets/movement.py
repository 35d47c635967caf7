"""Made-up places and tracks, with patterns planted among noise."""

import numpy as np
import polars as pl

from patmine.core.options import fraction, whole_number

_START = np.datetime64("2024-01-01T00:00:00", "ms")
_HOUR = 3_600_000
_TOGETHER = [("cafe", "office", "station"), ("park", "school")]
_ERRANDS = [
    {"office": (2000, 2000), "gym": (3500, 2500), "bar": (4000, 4500)},
    {"office": (8000, 7000), "gym": (6500, 8000)},
]
_CATEGORIES = ["office", "gym", "bar", "shop", "park", "school", "cafe", "station"]


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("seed", seed, 0))


def town(sites: int = 100, *, seed: int = 0) -> pl.DataFrame:
    """Generate points with the columns `x`, `y` and `feature`, in metres.

    At so many `sites` a cafe, an office and a station stand together, and at as many a park and a
    school. Half as many of every feature stand anywhere.
    """
    random, sites = _random(seed), whole_number("sites", sites, 1)
    side, parts = 1000 * sites**0.5, []
    for features in _TOGETHER:
        centres = random.uniform(0, side, (sites, 2))
        parts += [(name, centres + random.normal(0, 20, centres.shape)) for name in features]
    parts += [(name, random.uniform(0, side, (sites // 2, 2))) for name in _CATEGORIES]
    x, y = np.vstack([points for _, points in parts]).round(1).T
    return pl.DataFrame({"x": x, "y": y, "feature": [n for n, points in parts for _ in points]})


def herds(objects: int = 100, ticks: int = 100, *, seed: int = 0) -> pl.DataFrame:
    """Generate random walks with the columns `object`, `tick`, `x` and `y`.

    Of every 20 objects, the first 5 keep within 5 of one point for 30 ticks in every 100, from the
    tenth.
    """
    random = _random(seed)
    objects, ticks = whole_number("objects", objects, 1), whole_number("ticks", ticks, 1)
    side = 100 * objects**0.5
    walks = random.uniform(0, side, (objects, 1, 2))
    walks = np.abs(
        (walks + random.normal(0, 10, (objects, ticks, 2)).cumsum(1)) % (2 * side) - side
    )
    owner, tick = np.divmod(np.arange(objects * ticks), ticks)
    follows = (owner % 20 < 5) & ((tick - 10) % 100 < 30)
    places = np.where(follows[:, None], walks[owner - owner % 20, tick], walks[owner, tick])
    x, y = (places + random.uniform(-3.5, 3.5, places.shape)).round(2).T
    return pl.DataFrame({"object": owner, "tick": tick, "x": x, "y": y})


def check_ins(users: int = 300, *, seed: int = 0) -> pl.DataFrame:
    """Generate 8 visits of each user, with the columns `user`, `time`, `x`, `y` and `category`.

    A fifth go from an office to a gym and a bar in the south-west, and a fifth from an office to a
    gym in the north-east. All other visits are at random.
    """
    random, users = _random(seed), whole_number("users", users, 1)
    kinds = random.choice(_CATEGORIES, (users, 8))
    places = random.uniform(0, 10_000, (users, 8, 2))
    for first, errand in enumerate(_ERRANDS):
        for step, (kind, centre) in enumerate(errand.items(), 2):
            kinds[first::5, step] = kind
            places[first::5, step] = random.normal(centre, 100, places[first::5, step].shape)
    minutes = random.integers(30, 91, (users, 8)).cumsum(axis=1)
    x, y = places.reshape(-1, 2).round().T
    columns = {"user": np.arange(users).repeat(8), "time": _START + 60_000 * minutes.ravel()}
    return pl.DataFrame(columns | {"x": x, "y": y, "category": kinds.ravel()})


def commuter(days: int = 120, *, seen: float = 1.0, seed: int = 0) -> pl.DataFrame:
    """Generate one person's hourly positions, with the columns `time`, `x` and `y`.

    From 9 to 17 the person is at work in the first two thirds of the days, and then at a college.
    Otherwise they are at home, but one position in ten is anywhere. Only a share is `seen`.
    """
    random, hours = _random(seed), np.arange(24 * whole_number("days", days, 1))
    spot = np.where((hours % 24 >= 9) & (hours % 24 < 17), 1 + (hours // 24 >= days * 2 // 3), 0)
    places = random.normal(np.array([[1000, 1000], [7000, 2000], [3000, 8000]])[spot], 50)
    is_astray = random.random((len(hours), 1)) < 0.1
    x, y = np.where(is_astray, random.uniform(0, 10_000, places.shape), places).round().T
    is_seen = random.random(len(hours)) < fraction("seen", seen, allow_zero=False)
    return pl.DataFrame({"time": _START + _HOUR * hours, "x": x, "y": y}).filter(is_seen)
