"""Patterns as paths that share their beginnings: the flow of sequences, and CRPD's diagram."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.patterns.base import Patterns
from patmine.sequences.result import SequencePatterns
from patmine.viz import words
from patmine.viz.chart import (
    HIDDEN,
    INK,
    WIDTH,
    Chart,
    Spec,
    hovering,
    in_legend,
    of_group,
    wrapped,
)

_WIDEST = 16
_MOST_STEPS = 8
_CURVE = np.linspace(0, 1, 13)


@dataclass(eq=False)
class _Node:
    """A step that some patterns share. It stands on the line of its first branch."""

    name: str = ""
    depth: int = -1
    line: int = 0
    patterns: list[int] = field(default_factory=list)
    ending: list[int] = field(default_factory=list)
    children: dict[str, _Node] = field(default_factory=dict)

    def add(self, pattern: int, steps: Sequence[str]) -> None:
        node = self
        for step in steps:
            node = node.children.setdefault(step, _Node(step, node.depth + 1))
            node.patterns.append(pattern)
        node.ending.append(pattern)

    def lay_out(self, line: int) -> int:
        """Give each branch a line, and return the next free one."""
        self.line = line
        for child in self.children.values():
            line = child.lay_out(line)
        return max(line, self.line + 1)

    def links(self) -> Iterator[tuple[_Node, _Node]]:
        for child in self.children.values():
            yield self, child
            yield from child.links()


def flow(found: SequencePatterns, count: int = 20) -> Chart:
    """Draw sequential patterns from left to right."""
    sizes = found.column("size")
    shown = words.best_of(found[np.flatnonzero(sizes > 1)] if (sizes > 1).any() else found, count)
    events, starts = shown.alphabet.events(Ragged.side_by_side([*shown.parts.values()]))
    names = [*map(words.bare, shown.vocabulary.spell(events))]
    steps = [names[start:stop] for start, stop in itertools.pairwise(starts)]
    counted = words.plural(found.counted_noun)
    return _branches(
        shown,
        steps,
        shown.counts["count"],
        [f"{number:,}" for number in shown.counts["count"]],
        "What follows what",
        f"Read from left to right. A ring ends a pattern, with the number of {counted} that take "
        f"that path; one may take several. {words.extent(len(shown), found)}",
    )


def paths(found: Contrasts, count: int = 18) -> Chart:
    """Draw contrasts through their items, the most telling first (Nishiguchi and Morita 2016)."""
    sets, shown = found.parts["pattern"], words.best_of(found, count)
    contrast = np.repeat(np.nan_to_num(found.column("support_difference")), sets.lengths)
    weights = np.bincount(sets.values, contrast, len(found.vocabulary))
    own = (shown.parts["pattern"].row(place) for place in range(len(shown)))
    ranked = (codes[np.argsort(-weights[codes], kind="stable")] for codes in own)
    support = np.nan_to_num(shown.column("tpr"))
    return _branches(
        shown,
        [[*map(str, found.vocabulary.names.gather(codes))] for codes in ranked],
        support,
        [words.figure("tpr", share) for share in support],
        "What the patterns have in common",
        "A pattern is a path from the left to a ring, through its most telling items first. The "
        f"figure is the share of its class that it matches. {words.extent(len(shown), found)}",
    )


def _branches(
    shown: Patterns, steps: list[list[str]], widths: Array, ends: list[str], title: str, guide: str
) -> Chart:
    root, details = _Node(), words.details_of(shown)
    for place in np.argsort(-widths, kind="stable").tolist():
        own = steps[place]
        rest = [f"… and {len(own) - _MOST_STEPS + 1} more"] if own[_MOST_STEPS:] else []
        root.add(place, own[: _MOST_STEPS - len(rest)] + rest)
    n_lines, links = root.lay_out(0), [*root.links()]
    n_steps = max((node.depth for _, node in links), default=0) + 1
    pixels = np.maximum(_WIDEST * widths / max(widths.max(), 1e-12), 1.5)
    traces = []
    for code, name, held in words.classes_of(shown):
        colour, members = of_group(code)["color"], set(held.tolist())
        for parent, node in links:
            if through := [*members.intersection(node.patterns)]:
                line = {"color": colour, "width": pixels[through].max(), "simplify": False}
                traces.append(_band(parent, node) | {"line": line, "opacity": 0.5})
        ending = [(node, place) for _, node in links for place in node.ending if place in members]
        marker = of_group(code) | {"color": "white", "line": {"color": colour, "width": 2.5}}
        traces.append(
            {"mode": "markers", "marker": marker | {"size": 13}, "cliponaxis": False}
            | {"x": [node.depth for node, _ in ending], "y": [node.line for node, _ in ending]}
            | hovering(details[place] for _, place in ending)
            | (in_legend(name) if name else {})
        )
    passed = [node for _, node in links if not node.ending]
    stops = {"x": [node.depth for node in passed], "y": [node.line for node in passed]}
    traces.append(stops | {"mode": "markers", "marker": {"size": 6, "color": INK}})
    letters = min(max(int(WIDTH / (n_steps + 0.3) / 7) - 4, 9), 40)
    notes = [
        {"x": node.depth, "y": node.line, "text": wrapped(node.name, letters) + figures}
        | {"yanchor": "bottom", "yshift": 7, "hovertext": wrapped(node.name, 70, 6)}
        for _, node in links
        for figures in ["".join(f" <b>({ends[place]})</b>" for place in node.ending[:2])]
    ]
    is_tall = any("<br>" in str(note["text"]) for note in notes)
    layout = {
        "xaxis": HIDDEN | {"range": [-0.55, n_steps - 0.45]},
        "yaxis": HIDDEN | {"range": [n_lines - 0.5, -0.8]},
        "annotations": notes,
    }
    return Chart(title, guide, traces, layout, (n_lines + 0.3) * (54 if is_tall else 40))


def _band(parent: _Node, node: _Node) -> Spec:
    if parent.depth < 0:
        return {"mode": "lines", "x": [-0.12, 0], "y": [node.line] * 2}
    # It turns early, and so passes to the left of the labels of its step.
    turn = (1 - np.cos(np.pi * _CURVE)) / 2
    x = np.append(parent.depth + 0.55 * _CURVE, node.depth)
    y = np.append(parent.line + (node.line - parent.line) * turn, node.line)
    return {"mode": "lines", "x": x, "y": y}
