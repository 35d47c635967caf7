"""DFS codes as columns and as text, and back.

In a pattern that is not connected, each later piece starts with a forward token from its first
vertex to itself.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import by_chunks
from patmine.core.spelling import Speller
from patmine.core.text import item_texts
from patmine.data.graphs import NO_LABEL
from patmine.data.sequences import nested
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.graphs.codes import (
    FORWARD,
    LABEL,
    LABEL_BITS,
    MOST_EDGES,
    backward,
    ends_of,
    forward,
    kind_of,
)

_BONDS = ["-", "=", "#", ":"]


def vertices_of(codes: Ragged) -> Ragged:
    """Return the labels of each pattern's vertices."""
    is_new = codes.values >= FORWARD
    is_new[codes.offsets[:-1]] = True
    places = np.flatnonzero(is_new)
    return Ragged(places.searchsorted(codes.offsets), codes.values[places] & LABEL)


def edges_of(codes: Ragged, in_pieces: bool) -> Ragged:
    """Return the tokens of each pattern's edges."""
    if in_pieces:
        is_edge = _are_edges(codes)
        return codes.keeping(is_edge)
    offsets = codes.offsets - np.arange(len(codes.offsets))
    return Ragged(offsets, np.delete(codes.values, codes.offsets[:-1]))


def sizes_of(codes: Ragged, in_pieces: bool) -> Array:
    """Count each pattern's edges."""
    return edges_of(codes, True).lengths if in_pieces else codes.lengths - 1


def decode(
    codes: Ragged, of_vertices: Vocabulary, of_edges: Vocabulary, in_pieces: bool
) -> list[pl.Series]:
    """Return the `vertices` as lists of labels, and the `edges` as structs that refer to them."""
    vertices, edges = vertices_of(codes), edges_of(codes, in_pieces)
    tokens = edges.values

    def ends(chunk: slice) -> Array:
        (left, reached), is_against = ends_of(tokens[chunk]), kind_of(tokens[chunk]) & 1
        turn = (reached - left) * is_against
        packed: Array = ((left + turn) | (reached - turn) << 16).astype(np.int32)
        return packed

    both = by_chunks(ends, len(tokens))
    labels = by_chunks(lambda c: (kind_of(tokens[c]) >> 1).astype(of_edges.code_type), len(tokens))
    fields = {
        "source": both.astype(np.int16),
        "target": (both >> 16).astype(np.int16),
        "label": of_edges.decode(Ragged(np.array([0, len(labels)]), labels))[0],
    }
    vertices = vertices.with_values(vertices.values.astype(of_vertices.code_type))
    return [
        of_vertices.decode(vertices).rename("vertices"),
        nested(edges.offsets, pl.DataFrame(fields).to_struct()).rename("edges"),
    ]


def encode(
    frame: pl.DataFrame, codes: Callable[[pl.Series], Ragged], of_edges: Vocabulary
) -> Ragged:
    """Undo `decode`. `codes` encodes lists of vertex labels."""
    vertices = codes(frame["vertices"])
    cells = frame["edges"].explode(empty_as_null=False).struct.unnest()
    edges = Ragged.from_lengths(frame["edges"].list.len().to_numpy(), np.empty(0))
    sources, targets = (cells[end].to_numpy().astype(np.int64) for end in ("source", "target"))
    low, high, owners = np.minimum(sources, targets), np.maximum(sources, targets), edges.owners
    # An edge is forward if it is the first to name its later vertex.
    is_forward = np.diff(owners << 32 | high, prepend=-1) > 0
    left, reached = np.where(is_forward, [low, high], [high, low])
    labels = of_edges.codes_of(cells["label"]).astype(np.int64)
    is_known = (low >= 0) & (low < high) & (high < np.minimum(vertices.lengths, MOST_EDGES)[owners])
    if UNKNOWN in labels or not (is_known.all() and vertices.lengths.all()):
        raise ValueError("the edges do not match the vertices")
    kinds = 2 * labels + (left != sources)
    steps = kinds << LABEL_BITS | vertices.values[vertices.offsets[owners] + reached]
    tokens = np.where(is_forward, forward(left, reached, steps), backward(left, reached, steps))
    later = vertices.offsets[owners] + high
    roots = np.delete(np.arange(len(vertices.values)), later)
    pieces = vertices.owners[roots]
    own: Any = vertices.values[roots].astype(np.int64)
    places: Any = roots - vertices.offsets[pieces]
    starts = np.where(places > 0, forward(places, places, own), own)
    lengths = edges.lengths + np.bincount(pieces, minlength=len(edges))
    return Ragged.from_lengths(lengths, np.insert(tokens, later.searchsorted(roots), starts))


def spell(
    codes: Ragged, of_vertices: Vocabulary, of_edges: Vocabulary, directed: bool
) -> pl.Series:
    """Write each pattern as chains, like ``{O = N@1 - O, N@1 - C}``.

    A vertex that is named twice has its number.
    """
    vertices, tokens, owners = vertices_of(codes), codes.values, codes.owners
    is_edge, (left, reached) = _are_edges(codes), ends_of(tokens)
    jumps = is_edge & (left != np.roll(reached, 1))
    firsts = vertices.offsets[owners]
    is_numbered = np.zeros(len(vertices.values), bool)
    is_numbered[(firsts + left)[jumps]] = True
    is_numbered[(firsts + reached)[is_edge & (tokens < FORWARD)]] = True
    names, links = _words(of_vertices), _links(of_edges, directed)
    numbers = [f"@{number}" for number in range(vertices.lengths.max(initial=0))]
    words = pl.Series([*names.replace(NO_LABEL, "*"), *numbers, *links, ", "])
    number = len(names)
    columns = [
        (len(words) - 1, jumps | ~is_edge & (reached > 0)),
        (vertices.values[firsts + left], jumps),
        (number + left, jumps),
        (number + len(numbers) + kind_of(tokens), is_edge),
        (tokens & LABEL, True),
        (number + reached, is_numbered[firsts + reached]),
    ]
    cells = np.column_stack([np.where(is_said, word, -1) for word, is_said in columns])
    lengths = codes.with_values((cells >= 0).sum(axis=1)).sums()
    return Speller(words, "{", "", "}").spell(Ragged.from_lengths(lengths, cells[cells >= 0]))


def _are_edges(codes: Ragged) -> Array:
    return np.asarray(np.not_equal(*ends_of(codes.values)))


def _words(vocabulary: Vocabulary) -> pl.Series:
    """Quote the labels that could pass for the marks around them."""
    texts = item_texts(vocabulary.names)
    is_odd = texts.str.contains(r"[ @*]") & ~texts.str.starts_with('"')
    return ('"' + texts + '"').zip_with(is_odd, texts)


def _links(of_edges: Vocabulary, directed: bool) -> list[str]:
    """Return the word for each kind of edge."""
    lines = [w if w in _BONDS else f"-{w}-" if w else "-" for w in _words(of_edges)]
    return [link for line in lines for link in (f" {line}{'>' * directed} ", f" <{line} ")]
