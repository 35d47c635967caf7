"""Frequent itemsets of several parties' rows (after Kantarcioglu and Clifton 2004)."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import PatmineError
from patmine.core.options import least_count, whole_number, with_keywords
from patmine.core.run import Run
from patmine.data.covers import cover_counts
from patmine.itemsets.ranked import Found
from patmine.itemsets.result import Itemsets
from patmine.itemsets.trie import Level, Trie
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.privacy.parties import Parties
from patmine.privacy.public import KEYWORDS, over_items, public_items


@with_keywords()
@with_keywords(KEYWORDS)
def mine_jointly(
    data: Any,
    *,
    parties: Sequence[str],
    me: int,
    items: Any,
    min_support: float | None = None,
    min_count: int | None = None,
    max_size: int | None = None,
    certificate: str | None = None,
    key: str | None = None,
    authority: str | None = None,
    timeout: float = 120,
    max_memory: int | str | None = None,
    threads: int | None = None,
) -> Itemsets:
    """Find the frequent itemsets of all parties' baskets together, by secure sums.

    Every party makes this call, with the same parties, items and thresholds, and gets the answer.
    All learn the pooled number of rows, and the pooled count of every candidate, infrequent ones
    too. So a party, or several who collude, learn the sum of the others' counts, and where that is
    0, each of them. Nothing more is learned of any party's own counts. It assumes that all follow
    the protocol, and it does not protect the people in the rows.

    Parameters
    ----------
    data
        This party's baskets. Items that are not public are ignored.
    parties
        The address of each of three or more parties, like "10.0.0.5:7001", in an agreed order.
    me
        This party's place among them, from 0. It listens on that address alone.
    certificate
        This party's certificate, as a PEM file that names its host. Between machines it is needed.
    key
        The certificate's private key, if that is in a file of its own.
    authority
        The certificate of the authority that signed those of the parties, and no one else's.
    timeout
        The most seconds to wait for another party: to start, or to count.
    """
    circle = Parties.of(parties, me, certificate, key, authority, timeout)
    vocabulary = public_items(items)
    least_count(min_support, min_count, 1)
    most = None if max_size is None else whole_number("max_size", max_size, 1)
    run = Run(threads, None, max_memory, False, "Raise the threshold.")
    own = over_items(data, vocabulary)
    # MPyC is imported only now, by the module that tames it.
    from patmine.privacy.sums import SecureSums

    with closing(SecureSums(circle)) as sums:
        support = None if min_support is None else float(min_support)
        terms = [vocabulary.names.to_list(), support, min_count and int(min_count), most]
        digest = np.frombuffer(hashlib.sha256(json.dumps(terms).encode()).digest(), "<u4")
        if (sums.of(digest) != len(circle.addresses) * digest.astype(np.int64)).any():
            raise PatmineError("The parties differ in their items, threshold or `max_size=`.")

        def count(level: Level) -> Array:
            return sums.of(cover_counts(own, Found.of(level.sets, level.counts).sets, run))

        trie, pieces = Trie(len(vocabulary), count, run), []
        for level in trie.candidates(0, most):
            if not level.size:
                n_rows = int(level.counts[0])
                least = least_count(min_support, min_count, n_rows)
            trie.keep(level := level.where(level.counts >= least))
            pieces.append(Found.of(level.sets, level.counts))
    found = Found.concatenate(pieces)
    found = found.where(found.sets.lengths > 0)
    query = {"kind": "frequent", "min_count": least, "min_size": 1}
    origin = Origin(query | ({} if most is None else {"max_size": most}), n_rows)
    sets = found.sets.with_values(found.sets.values.astype(vocabulary.code_type))
    pooled = Itemsets(
        {"pattern": sets}, {"count": found.counts}, vocabulary, origin, ("count", "support")
    )
    return finished(pooled, run, lambda: f"needs {least:,} of the pooled baskets")
