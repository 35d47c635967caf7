"""Where a result came from."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    """What a result knows besides its patterns. Every field is a JSON value.

    Attributes
    ----------
    query
        The keywords that decide which patterns are in the answer.
    n_rows
        The size of the data that the counts refer to.
    stopped_by
        The limit that ended the search early, or the heuristic that ran, if one did.
    why_empty
        The explanation, if the search found nothing.
    selected
        Whether patterns were taken out after mining.
    evaluated
        Whether the counts are from other data than was mined.
    ranking
        The expressions that decide "best first", if the query names some.
    remarks
        Sentences for the header: what was chosen for the user, or cut.
    labels
        The values of each column, such as the class, that the counts hold as codes.
    n_tests
        The number of patterns that adjusted p-values allow for.
    unused
        The codes that are in no row, if a border needs them told from the frequent ones.
    figures
        Numbers about a summary as a whole, such as its size in bits.
    edge_labels
        What the codes of a subgraph's edges stand for.
    segmenter
        What phrases need to cut new texts into units.
    reading
        The reader's keywords that new data needs too.
    """

    query: dict[str, Any]
    n_rows: int
    stopped_by: str | None = None
    why_empty: str | None = None
    selected: bool = False
    evaluated: bool = False
    ranking: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    labels: dict[str, list[Any]] = field(default_factory=dict)
    n_tests: float | None = None
    unused: list[int] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    edge_labels: list[Any] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)
    segmenter: dict[str, Any] = field(default_factory=dict)
