"""Cutting texts into words and chunks, in any script that has spaces between its words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.errors import OptionError, quoted
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import BRACKETED, BREAK, QUOTED, Tokenizer

_BATCH_CHARACTERS = 1 << 19
_ASCII = 128
_LETTER, _DIGIT, _ACCENT, _SPACE, _APOSTROPHE, _HYPHEN, _POINT = range(7)
_QUOTE, _OPENING, _CLOSING, _LINE_END, _OTHER = range(7, 12)
_BY_CHARACTER = {
    **dict.fromkeys("\t\u200b\u0f0b\u1361", _SPACE),  # Tibetan and Ethiopic write their spaces
    **dict.fromkeys("'\u2019\u05f3\u05f4", _APOSTROPHE),  # Hebrew has two of its own
    **dict.fromkeys("-\u2010\u2011\u05be", _HYPHEN),
    **dict.fromkeys(".,", _POINT),
    **dict.fromkeys('"«»“”„', _QUOTE),
    "\n": _LINE_END,
}
_BY_CATEGORY = {"L": _LETTER, "N": _DIGIT, "M": _ACCENT, "Cf": _ACCENT, "Pc": _ACCENT}
_BY_CATEGORY |= {"Zs": _SPACE, "Ps": _OPENING, "Pe": _CLOSING}


class Cut(NamedTuple):
    """Texts in codes that stand for `spellings`, which are as they were written and may repeat."""

    tokens: Ragged
    marks: Array
    spellings: pl.Series


def cut_texts(texts: Sequence[str]) -> Cut:
    """Cut at spaces and punctuation, in batches on all cores."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    batches = np.split(
        np.arange(len(texts)), np.flatnonzero(np.diff(ends // _BATCH_CHARACTERS)) + 1
    )
    cuts = Run(progress=False).map(lambda own: _cut_batch(texts[own[0] : own[-1] + 1]), batches)
    first = 0
    for cut in cuts:
        codes = cut.tokens.values
        codes += (codes != BREAK) * np.int32(first)
        first += len(cut.spellings)
    return Cut(
        Ragged.concatenate([cut.tokens for cut in cuts]),
        np.concatenate([cut.marks for cut in cuts]),
        pl.concat([cut.spellings for cut in cuts]),
    )


def of_tokens(texts: Iterable[Iterable[str]]) -> Cut:
    """Encode the user's own tokens. One with no letter or digit ends a chunk."""
    rows = [
        [*text, ""] if isinstance(text, Iterable) and type(text) is not str else [0]
        for text in texts
    ]
    codes: dict[str, int] = {}
    for token in chain.from_iterable(rows):
        if not isinstance(token, str):
            raise OptionError("The tokens of each text must be a list of strings.")
        codes.setdefault(token, len(codes))
    spellings = pl.Series([*codes], dtype=pl.String).str.strip_chars()
    is_word = spellings.str.contains(r"[\p{L}\p{N}]").to_numpy()
    renumbered = int32s(np.where(is_word, np.cumsum(is_word) - 1, BREAK))
    tokens = Ragged.from_lists([[codes[str(token)] for token in row] for row in rows], np.int32)
    marks = np.zeros(len(tokens.values), np.uint8)
    return Cut(tokens.with_values(renumbered[tokens.values]), marks, spellings.filter(is_word))


def as_tokenizer(given: Any) -> Tokenizer:
    """Return a function, or make one of the regular expression for a word."""
    if callable(given):
        return given  # type: ignore[no-any-return]
    try:
        pattern = re.compile(rf"(?P<word>{given + ''})|[\S\n]")
    except (re.error, TypeError) as error:
        raise OptionError(
            f"`tokenizer=` is a function or a regular expression, not {quoted(given)} ({error})."
        ) from None
    return lambda text: [match["word"] or "" for match in pattern.finditer(text)]


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    by_category = _BY_CATEGORY.get(category, _BY_CATEGORY.get(category[0], _OTHER))
    return _BY_CHARACTER.get(character, by_category)


def _cut_batch(texts: Sequence[str]) -> Cut:
    joined = "\n".join([*texts, ""])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.int32)
    kinds = np.zeros(max(_ASCII, points.max() + 1), np.uint8)
    present = [*range(_ASCII), *np.unique(points[points >= _ASCII]).tolist()]
    kinds[present] = [_kind(chr(point)) for point in present]
    ends = np.cumsum([0, *(len(text) + 1 for text in texts)])
    codes, marks = np.empty(len(points), np.int32), np.empty(len(points), np.uint8)
    slots = np.zeros(1 << len(points).bit_length(), np.int32)
    spans = np.empty((len(points) // 2 + 1, 2), np.int64)
    count = _cut(points, kinds, ends, codes, marks, slots, spans)
    spellings = [joined[start:stop] for start, stop in zip(*spans[:count].T.tolist(), strict=True)]
    tokens = Ragged(ends, codes[: ends[-1]].copy())
    return Cut(tokens, marks[: ends[-1]].copy(), pl.Series(spellings, dtype=pl.String))


@kernel
def _cut(
    points: Int32s,
    kinds: Array,
    ends: Int64s,
    codes: Int32s,
    marks: Array,
    slots: Int32s,
    spans: Int64s,
) -> int:
    """Write the tokens, turn the `ends` of texts into theirs, and count the spellings."""
    place = top = count = 0
    for text in range(1, len(ends)):
        depth = within = 0
        while place < ends[text]:
            kind, stop = kinds[points[place]], place + 1
            if kind <= _DIGIT:
                stop = _word_end(points, kinds, place)
                slot = _slot(points, place, stop, slots, spans)
                if not slots[slot]:
                    spans[count, 0], spans[count, 1] = place, stop
                    slots[slot] = count = count + 1
                codes[top], marks[top] = slots[slot] - 1, within | BRACKETED * (depth > 0)
                top += 1
            elif kind > _SPACE:
                within = 0 if kind == _LINE_END else within ^ QUOTED * (kind == _QUOTE)
                depth = max(depth + (kind == _OPENING) - (kind == _CLOSING), 0)
                if top and codes[top - 1] != BREAK:
                    codes[top], marks[top] = BREAK, 0
                    top += 1
            place = stop
        ends[text] = top
    return count


@inlined
def _word_end(points: Int32s, kinds: Array, place: int) -> int:
    """Pass over a word, such as "don't", "e-mail" or "3.5". A line end follows every text."""
    while True:
        place += 1
        kind = kinds[points[place]]
        if kind == _APOSTROPHE:
            if kinds[points[place + 1]] != _LETTER:
                return place
        elif kind == _HYPHEN:
            if kinds[points[place + 1]] > _DIGIT:
                return place
        elif kind == _POINT:
            if kinds[points[place - 1]] != _DIGIT or kinds[points[place + 1]] != _DIGIT:
                return place
        elif kind > _ACCENT:
            return place


@inlined
def _slot(points: Int32s, start: int, stop: int, slots: Int32s, spans: Int64s) -> int:
    """Find a spelling in the hash table, or the free slot for it."""
    slot = 0
    for place in range(start, stop):
        slot = (slot + points[place]) * 0x9E3779B1 & 0xFFFFFFFF
    slot = slot * len(slots) >> 32
    while slots[slot]:
        other, place = spans[slots[slot] - 1, 0] - start, start
        if spans[slots[slot] - 1, 1] == other + stop:
            while place < stop and points[place] == points[other + place]:
                place += 1
            if place == stop:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot
