"""The largest inputs and outputs. docs/limits.md explains them."""

from patmine.core.errors import InputError

MOST_FILE_BYTES = 4 * 2**30
MOST_ENTRIES = 7 * 10**8  # baskets plus the items in them; keeps positions within 32 bits
MOST_ITEMS = 10**7
MOST_POSITIONS = 10**8
MOST_TOPICS = 1000
MOST_TICKS = 10**7
MOST_SOURCE_BYTES = 5 * 10**6
MOST_DIAGRAM_ITEMS = 8000  # Graphillion ends the process when it recurses 8,192 deep
MOST_SPARK_ROWS = 2 * 10**9  # keeps counts within 32 bits
MOST_PRIVATE_CANDIDATES = 500_000
MOST_STREAMED = 10**10
MOST_EXPRESSION_CHARACTERS = 20_000
MOST_EXPRESSION_DEPTH = 30


def check_limit(amount: int, most: int, what: str) -> None:
    """Refuse an input that has more than `most` of something."""
    if amount > most:
        raise InputError(f"The input has over {most:,} {what}, which is the limit. Mine a part.")
