"""An invented grocery, whose shoppers have a few habits to find."""

import numpy as np
import polars as pl

from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.io.encode import RawBaskets, encode
from patmine.io.reading import Reading

# The most popular come first.
_SHELVES = """
    milk, bread, bananas, eggs, apples, cheddar, yogurt, potatoes, coffee, butter, onions, chicken,
    tomatoes, orange juice, rice, carrots, chocolate, sparkling water, cereal, tea, ham, lettuce,
    beer, crisps, sugar, pasta, olive oil, ice cream, lemons, garlic, red wine, flour, salmon, jam,
    spinach, mushrooms, honey, oats, tomato sauce, minced beef, avocados, peanut butter, limes,
    parmesan, biscuits, tortilla chips, salsa, burger buns, ketchup, baking powder, tonic water,
    gin, nappies, baby wipes, cat food, cat litter, soy sauce, noodles, ginger, scones
"""

# The share of shoppers who have each habit, and its items. They forget each now and then.
HABITS = (
    (0.08, ("pasta", "tomato sauce", "parmesan")),
    (0.06, ("tortilla chips", "salsa")),
    (0.05, ("flour", "sugar", "baking powder")),
    (0.05, ("minced beef", "burger buns", "ketchup")),
    (0.04, ("gin", "tonic water")),
    (0.04, ("nappies", "baby wipes")),
    (0.03, ("noodles", "soy sauce", "ginger")),
    (0.05, ("scones", "jam")),
)
_REMEMBERED = 0.85


def groceries(baskets: int = 5000, *, seed: int = 0) -> Baskets:
    """Generate baskets of 60 named groceries: chance purchases, and the planted `HABITS`.

    Examples
    --------
    >>> groceries().summary
    '5,000 baskets, 60 items'
    """
    baskets = whole_number("baskets", baskets, 1)
    random = np.random.default_rng(whole_number("seed", seed, 0))
    names = [name.strip() for name in _SHELVES.split(",")]
    buyers = [
        np.flatnonzero(random.random(baskets) < 0.4 / (1 + rank / 4) ** 1.3)
        for rank in range(len(names))
    ]
    for share, items in HABITS:
        shoppers = np.flatnonzero(random.random(baskets) < share)
        for code in map(names.index, items):
            remembering = shoppers[random.random(len(shoppers)) < _REMEMBERED]
            buyers[code] = np.union1d(buyers[code], remembering)
    # Nobody leaves with nothing.
    buyers[0] = np.union1d(buyers[0], np.setdiff1d(np.arange(baskets), np.concatenate(buyers)))
    codes = np.repeat(np.arange(len(names)), [len(rows) for rows in buyers])
    rows = Ragged.from_pairs(np.concatenate(buyers), codes, baskets)
    return encode(RawBaskets(rows, pl.Series(names)), Reading(notes=["Generated sample."]))
