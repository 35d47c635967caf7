"""effspm, from lists to lists. A negative item starts an event."""

from effspm import HTMiner
from serving import digest_of_sequences, read_sequences, serve


def entrant(task, method, path, min_count):
    rows = [[-item for item in row] for row in read_sequences(path)]
    return (
        lambda: HTMiner(rows, minsup=min_count)["patterns"],
        lambda patterns: digest_of_sequences([*map(abs, pattern)] for pattern in patterns),
    )


serve(entrant)
