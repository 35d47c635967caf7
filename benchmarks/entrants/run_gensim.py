"""Two passes of gensim's Phrases, from lines of text to its phrases with their scores and uses."""

import re
from collections import Counter
from pathlib import Path

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.parsing.preprocessing import STOPWORDS
from gensim.utils import simple_preprocess
from serving import serve

_WORD = re.compile(r"[a-z][a-z-]*[a-z]")
_SETTINGS = {
    "default": {"connector_words": ENGLISH_CONNECTOR_WORDS},
    "stop-words": {"connector_words": STOPWORDS},
    "hyphens": {"connector_words": STOPWORDS},
    "npmi": {"connector_words": STOPWORDS, "scoring": "npmi", "threshold": 0.3},
}


def _with_hyphens(line):
    return _WORD.findall(line.lower())


def entrant(task, method, path, min_count):
    lines = Path(path).read_text().splitlines()
    options = {"min_count": min_count, "delimiter": " "} | _SETTINGS[method]

    def mine():
        texts = [*map(_with_hyphens if method == "hyphens" else simple_preprocess, lines)]
        first = Phrases(texts, **options).freeze()
        texts = list(first[texts])
        return texts, first, Phrases(texts, **options).freeze()

    def ranked(answer):
        texts, first, second = answer
        scores = first.phrasegrams | second.phrasegrams
        uses = Counter(unit for text in second[texts] for unit in text if " " in unit)
        lists = sorted(scores, key=scores.get, reverse=True), [p for p, _ in uses.most_common()]
        return {"ranked": lists, "stop_words": sorted(options["connector_words"])}

    return mine, ranked


serve(entrant)
