"""The items that a user requires, allows and bans, for any family of patterns."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, listed
from patmine.data.baskets import Baskets

Items = str | int | Iterable[str | int]


class ItemLimits(NamedTuple):
    """Checked limits on items.

    Attributes
    ----------
    named
        The codes that each keyword names. All but `only` and `exclude` ask for items.
    allowed
        For each code, whether a pattern may hold it.
    """

    named: dict[str, Array]
    allowed: Array
    keywords: dict[str, Any]

    @classmethod
    def parse(cls, baskets: Baskets, **given: Items | None) -> "ItemLimits":
        """Check the keywords, in the order that they are shown."""
        named = {n: baskets.codes_of(items, n) for n, items in given.items() if items is not None}
        keywords = {n: baskets.vocabulary.names.gather(c).to_list() for n, c in named.items()}
        allowed = np.full(len(baskets.vocabulary), "only" not in named)
        for name, codes in named.items():
            allowed[codes] |= name != "exclude"
        named = dict.fromkeys(given, np.empty(0, np.int64)) | named
        allowed[named["exclude"]] = False
        for name in (name for name in named if name not in ("only", "exclude")):
            if len(clash := named[name][~allowed[named[name]]]):
                names = listed(baskets.vocabulary.names.gather(clash))
                raise OptionError(f"`{name}=` and `exclude=` both name {names}.")
        return cls(named, allowed, keywords)
