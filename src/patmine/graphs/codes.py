"""DFS codes (Yan and Han 2002), as words that compare as the edges of a code do.

A code is the label of vertex 0, and then a *token* for each edge. From its highest bits, a token
has: whether the edge is forward; its two ends; its *kind*, which is twice its label, plus 1 if it
points against the walk; and the label of the vertex that it leads to. The last two are its *step*.
The functions here serve kernels and NumPy alike.
"""

from typing import Any

from patmine.core.kernel import inlined

MOST_EDGES = 4095
LABEL_BITS = 19
MOST_LABELS = (1 << LABEL_BITS - 1) - 1
LABEL = (1 << LABEL_BITS) - 1
STEP = (1 << 2 * LABEL_BITS) - 1
NEXT_VERTEX = STEP + 1  # added to a forward token, it leads to the vertex after
FORWARD = 1 << 62
NO_TOKEN = (1 << 63) - 1
_FIRST, _SECOND = 50, 38


@inlined
def forward(source: int, target: int, step: int) -> int:
    """Return the token of an edge to a new vertex. Those from later vertices come first."""
    return FORWARD | (MOST_EDGES - source) << _FIRST | target << _SECOND | step


@inlined
def backward(source: int, target: int, step: int) -> int:
    """Return the token of an edge from the last vertex to an earlier one."""
    return target << _FIRST | source << _SECOND | step


@inlined
def ends_of(token: Any) -> tuple[Any, Any]:
    """Return the vertex that the walk leaves, and the one that it reaches."""
    first, second = token >> _FIRST & MOST_EDGES, token >> _SECOND & MOST_EDGES
    is_forward = token >> 62
    return second + is_forward * (MOST_EDGES - first - second), first + is_forward * (
        second - first
    )


@inlined
def kind_of(token: Any) -> Any:
    """Return the kind of a token or a step."""
    return token >> LABEL_BITS & LABEL


@inlined
def scrambled(vertex: Any, kind: Any) -> Any:
    """Hash a neighbour. Two vertices whose sums are equal have the same neighbours."""
    word = (vertex << LABEL_BITS | kind) * 0x1E3779B97F4A7C15 + 0x2545F4914F6CDD1D
    word = (word ^ word >> 30 & (1 << 34) - 1) * 0x3F58476D1CE4E5B9
    word = (word ^ word >> 27 & (1 << 37) - 1) * 0x14D049BB133111EB
    return word ^ word >> 31 & (1 << 33) - 1
