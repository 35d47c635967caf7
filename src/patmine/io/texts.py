"""The reader of texts."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import InputError, OptionError, quoted
from patmine.core.limits import MOST_ENTRIES, MOST_ITEMS, check_limit
from patmine.core.options import choice
from patmine.data.texts import BREAK, CAPITALIZED, Texts, Tokenizer, stems
from patmine.data.vocabulary import Vocabulary
from patmine.io.corpus import SPLITS, Corpus, Wanted, gather, has_columns
from patmine.io.reading import (
    FILE_TYPES,
    SAME_FORMAT,
    Reading,
    check_not_late,
    checked_column,
    checked_columns,
    with_file_keywords,
)
from patmine.io.stop_words import ENGLISH, stop_list
from patmine.io.words import Cut, as_tokenizer, cut_texts, of_tokens

# Even titles in English have more of its stop words, and other languages have fewer.
_ENGLISH_SHARE, _ENGLISH_WORDS = 0.1, 5
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{7}"
_PLAINER = dict.fromkeys("\u00ad\u200e\u200f\ufeff", "")
_PLAINER |= {"\u2019": "'", "\u2010": "-", "\u2011": "-"}


@with_file_keywords
def read_texts(
    data: Any,
    *,
    text: str | int | Sequence[str | int] | None = None,
    id: str | int | None = None,
    split: Literal["auto", "lines", "paragraphs", "files"] = "auto",
    keep_case: bool = False,
    stop_words: str | PathLike[str] | Iterable[str] | None = "auto",
    stem: str | None = None,
    tokenizer: str | Tokenizer | None = None,
    format: str = "auto",
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Texts:
    """Read texts, and cut them into words, and at punctuation into chunks.

    Parameters
    ----------
    data
        A plain file, a folder, a list of paths, a table as `read_table` takes it, a list of texts
        or of lists of tokens, or a mapping from ids to texts.
    text
        The column of a table that holds the texts. Several are joined. By default the wordiest.
    id
        The column that identifies a text.
    split
        What one text is, in plain files. "auto" is a line of a single file, or a paragraph if its
        lines are wrapped, and each whole file of several.
    keep_case
        Keep words apart that differ in letter case.
    stop_words
        The words that start and end no phrase. "english", a file of words, None, or in Python a
        list. "auto" is "english" for texts in English, and else None.
    stem
        A language, such as "english". Words with one stem in it count as the commonest of them.
    tokenizer
        A regular expression for a word. In Python, also a function from a text to its tokens.
    format
        The type of file: text, csv, tsv, parquet, json, jsonl or excel.

    Examples
    --------
    >>> read_texts(["Real-time systems, don't wait.", None], stop_words=["don't"])
    1 text, 4 words, 4 different
    Set aside 1 text without a word.
    """
    given = dict(locals())
    if isinstance(data, Texts):
        check_not_late(read_texts, given, {"data"}, "texts")
        return data
    format = choice("format", SAME_FORMAT.get(format, format), ("auto", "text", *FILE_TYPES))
    reading = Reading(
        file_type=format if format in FILE_TYPES else None,
        **{name: given[name] for name in ("separator", "header", "skip_rows", "sheet", "encoding")},
    )
    columns, id = checked_columns("text", text), checked_column(id)
    corpus = gather(
        data, Wanted(columns, id, choice("split", split, SPLITS), format == "text"), reading
    )
    cut, ids = _with_words(_cut(corpus, tokenizer), corpus.ids, reading)
    if tokenizer is None and 4 * cut.spellings.head(1000).str.contains(_UNSPACED).sum() > min(
        len(cut.spellings), 1000
    ):
        reading.notes.append("This script has no spaces between its words. Give a `tokenizer=`.")
    vocabulary, codes = _vocabulary(cut, keep_case, stem)
    tokens = cut.tokens.with_values(np.append(codes, np.int32(BREAK))[cut.tokens.values])
    capitals = np.append(cut.spellings.str.contains(r"^[\p{Lu}\p{Lt}]").to_numpy(), False)
    options = {"text": [*columns], "id": id, "keep_case": keep_case, "stem": stem}
    options |= {"tokenizer": True if callable(tokenizer) else tokenizer}
    if not (isinstance(stop_words, str) and stop_words == "auto"):
        words = options["stop_words"] = stop_list(stop_words)
    else:
        words = _guessed_stop_words(tokens.values, vocabulary, reading)
    return Texts(
        tokens,
        cut.marks | (capitals * np.uint8(CAPITALIZED))[cut.tokens.values],
        vocabulary,
        _among(vocabulary, words),
        ids,
        list(dict.fromkeys(reading.notes)),
        {name: value for name, value in options.items() if value},
        tokenizer if callable(tokenizer) else None,
    )


def read_like(data: Any, options: dict[str, Any], earlier: Texts | None) -> Texts:
    """Read new texts with the `options` of earlier ones."""
    if isinstance(data, Texts):
        return data
    if options.get("tokenizer") is True:
        if earlier is None or earlier.tokenizer is None:
            raise OptionError("A saved result lacks its `tokenizer=`. Give it to `read_texts`.")
        options = options | {"tokenizer": earlier.tokenizer}
    if not has_columns(data):
        options = {name: options[name] for name in options.keys() - {"text", "id"}}
    return read_texts(data, **options)


def _cut(corpus: Corpus, tokenizer: Any) -> Cut:
    texts: list[Any] = [
        t if isinstance(t, str | list | tuple | np.ndarray) else _blank(t) for t in corpus.texts
    ]
    if not texts:
        raise InputError("There are no texts.")
    if tokenizer is not None:
        tokenize = as_tokenizer(tokenizer)
        return of_tokens(tokenize(text) if isinstance(text, str) else text for text in texts)
    if all(isinstance(text, str) for text in texts):
        return cut_texts(texts)
    return of_tokens(text if len(text) else [] for text in texts)


def _blank(value: Any) -> str:
    """Return an empty text for a missing one."""
    if value is not None and str(value) not in ("nan", "<NA>"):
        raise InputError(f"A text is a string or a list of tokens, not {quoted(value)}.")
    return ""


def _with_words(cut: Cut, ids: pl.Series, reading: Reading) -> tuple[Cut, pl.Series]:
    """Set aside the texts that have no word."""
    check_limit(len(cut.tokens.values), MOST_ENTRIES, "words")
    if not len(cut.spellings):
        raise InputError("The texts have no words.")
    kept = np.flatnonzero(cut.tokens.with_values(cut.tokens.values != BREAK).sums())
    reading.set_aside(len(ids) - len(kept), "text without a word")
    if len(kept) == len(ids):
        return cut, ids
    marks = cut.tokens.with_values(cut.marks).take(kept).values
    return Cut(cut.tokens.take(kept), marks, cut.spellings), ids.gather(kept)


def _plain(words: pl.Series, *, keep_case: bool) -> pl.Series:
    odd = (words.str.len_bytes() != words.str.len_chars()).arg_true()
    plainer = words.gather(odd).str.replace_many(_PLAINER).str.normalize("NFKC")
    words = words.clone().scatter(odd, plainer) if len(odd) else words
    # The lower case of Turkish İ would keep its dot as an accent.
    return words if keep_case else words.str.replace_all("İ", "i", literal=True).str.to_lowercase()


def _vocabulary(cut: Cut, keep_case: bool, stem: str | None) -> tuple[Vocabulary, Array]:
    """Return the words, and the code of each spelling."""
    words = _plain(cut.spellings, keep_case=keep_case)
    if stem is not None:
        uses = np.bincount(cut.tokens.values + 1, minlength=len(words) + 1)[1:]
        totals = pl.DataFrame({"word": words, "uses": uses}).group_by("word").sum()
        ranked = totals.sort("uses", "word", descending=[True, False])
        ranked = ranked.with_columns(stem=stems(ranked["word"], stem))
        shown = ranked.select(pl.col("word").first().over("stem")).to_series()
        words = words.replace_strict(ranked["word"], shown)
    vocabulary = Vocabulary.of(words)
    check_limit(len(vocabulary), MOST_ITEMS, "different words")
    return vocabulary, int32s(vocabulary.codes_of(words))


def _among(vocabulary: Vocabulary, words: list[str]) -> Array:
    listed = _plain(pl.Series(words, dtype=pl.String), keep_case=False)
    return vocabulary.names.str.to_lowercase().is_in(listed.implode()).to_numpy()


def _guessed_stop_words(tokens: Array, vocabulary: Vocabulary, reading: Reading) -> list[str]:
    uses = np.bincount(tokens + 1, minlength=len(vocabulary) + 1)[1:]
    english = uses[_among(vocabulary, ENGLISH)]
    if len(english) >= _ENGLISH_WORDS and english.sum() >= _ENGLISH_SHARE * uses.sum():
        reading.notes.append("Took the stop words of English.")
        return ENGLISH
    reading.notes.append("Took no stop words, since this is no English prose. Give `stop_words=`.")
    return []
