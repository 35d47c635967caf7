"""Made-up texts, with topics and phrases planted among noise."""

import numpy as np
import polars as pl

from patmine.core.options import whole_number

# The phrases of each subject, and then its single words.
_SUBJECTS = {
    "cooking": (
        "olive oil, black pepper, frying pan, cream of tartar, whole wheat flour",
        "onion garlic oven sauce butter dough salt simmer",
    ),
    "football": (
        "free kick, penalty area, half time, yellow card, first division title",
        "goal striker coach league referee keeper season pitch",
    ),
    "space": (
        "black hole, solar system, dark matter, speed of light, giant radio telescope",
        "orbit planet comet galaxy star rocket moon gravity",
    ),
    "money": (
        "interest rate, central bank, stock market, cost of living, gross domestic product",
        "loan tax budget debt wage price profit inflation",
    ),
}
_COMMON = "new big small good early late people report week year city story day way world"
_LINKS = "the a and in with for is was on to"
_SENTENCES, _TERMS = 4, 4
_CHANCES = (0.3, 0.45, 0.25)  # of a phrase, of a word of the subject, and of a common word
_STRAY = 0.1


def articles(count: int = 400, *, seed: int = 0) -> pl.DataFrame:
    """Generate texts with the columns `subject` and `text`.

    Each of four subjects has five phrases and eight words. A tenth of a text is from any subject.
    """
    random = np.random.default_rng(whole_number("seed", seed, 0))
    shape = whole_number("count", count, 1), _SENTENCES, _TERMS
    pools = [
        (phrases.split(", "), words.split(), _COMMON.split())
        for phrases, words in _SUBJECTS.values()
    ]
    own = random.integers(len(pools), size=count)
    strays = random.integers(len(pools), size=shape)
    subjects = np.where(random.random(shape) < _STRAY, strays, own[:, None, None])
    kinds, draws = random.choice(3, shape, p=_CHANCES), random.random(shape)
    links = random.choice(_LINKS.split(), shape)
    terms = [
        f"{link} {pool[int(draw * len(pool))]}"
        for link, subject, kind, draw in zip(
            *(a.ravel().tolist() for a in (links, subjects, kinds, draws)), strict=True
        )
        for pool in [pools[subject][kind]]
    ]
    texts = [
        " ".join(f"{' '.join(sentence).capitalize()}." for sentence in text)
        for text in np.reshape(terms, shape).tolist()
    ]
    return pl.DataFrame({"subject": np.array([*_SUBJECTS])[own], "text": texts})
