"""Generated data, for examples, tests and benchmarks."""

from patmine.datasets.grocery import groceries
from patmine.datasets.movement import check_ins, commuter, herds, town
from patmine.datasets.pictures import motifs
from patmine.datasets.prose import articles
from patmine.datasets.quest import agrawal_srikant
from patmine.datasets.shop import clicks
from patmine.datasets.subscribers import customers

__all__ = [
    "agrawal_srikant",
    "articles",
    "check_ins",
    "clicks",
    "commuter",
    "customers",
    "groceries",
    "herds",
    "motifs",
    "town",
]
