"""What the ways of finding a topic's phrases start from, and what they give."""

from typing import NamedTuple

from patmine.core.arrays import Array, Int32s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import Texts

NO_TOPIC = -1


class Labelled(NamedTuple):
    """Texts with a topic at the start of each unit, and the limits on their phrases."""

    texts: Texts
    topics: Int32s
    n_topics: int
    least: int
    max_size: int
    run: Run


class Proposed(NamedTuple):
    """The phrases of one topic, and their facts. The first fact ranks them."""

    phrases: Ragged
    facts: dict[str, Array]
