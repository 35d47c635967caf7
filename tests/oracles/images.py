"""Visual phrases, from every set of words. An image is a list of ``(x, y, word)``."""

import math
from itertools import combinations


def neighbourhoods(image, neighbours=None, radius=None):
    for own, feature in enumerate(image):
        others = sorted((math.dist(feature[:2], f[:2]), i) for i, f in enumerate(image) if i != own)
        near = others[:neighbours] if radius is None else [o for o in others if o[0] <= radius]
        yield [feature, *(image[i] for _, i in near)]


def phrases(images, min_count, **reach):
    """Return each closed set's images, neighbourhoods, interest and features."""
    rows = [
        (number, near, {word for *_, word in near})
        for number, image in enumerate(images)
        for near in neighbourhoods(image, **reach)
    ]
    words = sorted({word for *_, held in rows for word in held})
    share = {word: sum(word in held for *_, held in rows) / len(rows) for word in words}
    found = {}
    for phrase in (c for size in range(2, len(words) + 1) for c in combinations(words, size)):
        cover = [row for row in rows if row[2] >= {*phrase}]
        holders = sorted({number for number, *_ in cover})
        if len(holders) >= min_count and set.intersection(*(row[2] for row in cover)) == {*phrase}:
            interest = len(cover) / len(rows) / math.prod(share[word] for word in phrase)
            features = {(n, *f) for n, near, _ in cover for f in near if f[2] in phrase}
            found[phrase] = holders, len(cover), interest, features
    return found
