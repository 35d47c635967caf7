"""Copied code, by trying every two statements.

A statement is ``(file, scope, shape, tokens, names)``.
"""

from collections import Counter, defaultdict
from itertools import combinations, groupby


def matched(code, i, j, min_tokens, max_skips):
    """Return the statements that match from two on, if they have enough tokens."""
    pairs, skips = [(i, j)], (0, 0)
    while True:
        a, b = pairs[-1]
        is_long = sum(code[x][3] for x, _ in pairs) >= min_tokens
        steps = [
            (s, t)
            for s, t in [(0, 0), (1, 1), (1, 0), (0, 1)]
            if max(skips[0] + s, skips[1] + t) <= max_skips
            and a + 1 + s < j
            and b + 1 + t < len(code)
            and (code[a + 1 + s][0], code[b + 1 + t][0]) == (code[i][0], code[j][0])
            and code[a + 1 + s][2] == code[b + 1 + t][2]
        ]
        if not steps:
            return pairs if is_long else None
        s, t = steps[0]
        pairs.append((a + 1 + s, b + 1 + t))
        skips = (0, 0) if is_long and s == t == 0 else (skips[0] + s, skips[1] + t)


def images(code, pairs):
    """For each function and each name in it, list what it becomes, and in which statement."""
    for _, part in groupby(pairs, lambda pair: (code[pair[0]][1], code[pair[1]][1])):
        becomes = defaultdict(list)
        for a, b in part:
            for name, image in zip(code[a][4], code[b][4], strict=True):
                becomes[name].append((image, b))
        yield from becomes.items()


def conflict(code, pairs):
    tallies = [Counter(image for image, _ in own) for _, own in images(code, pairs)]
    total = sum(tally.total() for tally in tallies)
    return (total - sum(max(tally.values()) for tally in tallies)) / max(total, 1)


def clones(code, min_tokens, max_skips, max_conflict, max_unchanged):
    """Return each block's tokens and spans, and each report's statement, name and two counts."""
    seen, copies, reports = [], defaultdict(set), set()
    for i, j in combinations(range(len(code)), 2):
        if code[i][2] != code[j][2] or any(
            i <= p[-1][0] and p[0][1] <= j <= p[-1][1] for p in seen
        ):
            continue
        if not (pairs := matched(code, i, j, min_tokens, max_skips)):
            continue
        seen.append(pairs)
        ways = pairs, [pair[::-1] for pair in pairs]
        if any(conflict(code, way) > max_conflict for way in ways):
            continue
        for way in ways:
            copies[tuple(code[a][2:4] for a, _ in way)].add((way[-1][0], way[0][0]))
            for name, own in images(code, way):
                kept = [statement for image, statement in own if image == name]
                if 0 < len(kept) / len(own) <= max_unchanged and len(kept) < len(own):
                    reports |= {(statement, name, len(own), len(kept)) for statement in kept}
    blocks = []
    for pattern, spans in copies.items():
        apart = []
        for last, first in sorted(spans):
            apart += [(first, last)] * (not apart or first > apart[-1][1])
        blocks.append((sum(tokens for _, tokens in pattern), apart))
    return sorted(blocks), reports
