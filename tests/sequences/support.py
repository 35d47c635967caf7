"""Small random logs, and results in the oracle's terms."""

import re
from typing import NamedTuple

import numpy as np

import patmine as pm
from tests.oracles import sequences as oracle


def spelt(text):
    """'a(bc)' is a, and then b with c."""
    return tuple(tuple(event.strip("()")) for event in re.findall(r"\(\w+\)|\w", text))


def frozen(lists):
    return tuple(map(tuple, lists))


def counts_of(found, *columns):
    rows = found.to_polars().select("pattern", *columns or ["count"]).rows()
    counts = {frozen(pattern): tuple(rest) if rest[1:] else rest[0] for pattern, *rest in rows}
    assert len(counts) == len(found), "a pattern is repeated"
    return counts


class Case(NamedTuple):
    random: np.random.Generator
    lists: list
    times: list
    limits: dict
    items: list

    @classmethod
    def of(cls, seed, *, rows=(1, 8), longest=6, limited=None, single=None):
        random = np.random.default_rng(seed)
        single = random.random() < 0.5 if single is None else single
        names = list("abcd" if seed % 3 else [7, 3, 70_000, -1])[: random.integers(2, 5)]

        def event():
            width = 1 if single else random.choice([1, 1, 2, 3])
            return tuple(sorted({names[i] for i in random.integers(len(names), size=width)}))

        lists = []
        for _ in range(random.integers(*rows)):
            own = [event() for _ in range(random.integers(1, longest + single))]
            is_copy = lists and random.random() < 0.3
            lists.append(frozen((*lists[-1][: -random.integers(1, 3)], own[0]) if is_copy else own))
        times = [np.cumsum(random.integers(1, 4, len(own))).tolist() for own in lists]
        choices = {
            "min_gap": (1, 2),
            "max_gap": (0, 3),
            "min_delay": (2, 3),
            "max_delay": (2, 6),
            "window": (0, 8),
        }
        limited = random.random() < 0.6 if limited is None else limited
        limits = {
            n: int(random.integers(*span))
            for n, span in choices.items()
            if limited and random.random() < (0.15 if "min" in n else 0.4)
        }
        if limits.get("min_gap", 0) > limits.get("max_gap", 1):
            del limits["min_gap"]
        return cls(
            random, lists, times, limits, sorted({i for own in lists for e in own for i in e})
        )

    def read(self, **options):
        rows = [
            (row, time, item)
            for row, (events, times) in enumerate(zip(self.lists, self.times, strict=True))
            for event, time in zip(events, times, strict=True)
            for item in event
        ]
        shuffled = [rows[i] for i in self.random.permutation(len(rows))]
        return pm.read_sequences(
            dict(
                zip(["user", "time", "event"], map(list, zip(*shuffled, strict=True)), strict=True)
            ),
            **options,
        )

    def covers(self, **more):
        return oracle.covers(self.lists, self.times, **self.limits | more)

    def scope(self, chance=0.2):
        random, scope = self.random, {}
        for name in "must_contain", "starts_with", "ends_with", "only", "exclude":
            if random.random() < chance:
                some = random.permutation(len(self.items))[: random.integers(1, 3)]
                scope[name] = [self.items[i] for i in some]
        asked = [i for name, own in scope.items() if name not in ("only", "exclude") for i in own]
        scope["exclude"] = [item for item in scope.get("exclude", []) if item not in asked]
        scope["min_size"] = int(random.choice([1, 1, 2, 3]))
        scope["max_size"] = (
            None if random.random() < 0.6 else scope["min_size"] + int(random.integers(3))
        )
        return scope
