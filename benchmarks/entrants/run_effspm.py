"""effspm, from lists to lists. A negative item starts an event."""

from collections import Counter

from effspm import HTMiner
from serving import digest_of_sequences, read_sequences, serve


def entrant(task, method, path, min_count):
    rows = [[-item for item in row] for row in read_sequences(path)]
    # It numbers the frequent items anew, in rising order.
    counts = Counter(-item for row in rows for item in set(row))
    names = sorted(item for item, count in counts.items() if count >= min_count)
    return (
        lambda: HTMiner(rows, minsup=min_count)["patterns"],
        lambda patterns: digest_of_sequences([names[abs(i) - 1] for i in p] for p in patterns),
    )


serve(entrant)
