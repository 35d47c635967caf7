"""Mining on Spark: from a DataFrame to a DataFrame, with the kernels of a single machine."""

from patmine.core.errors import import_extra

import_extra("pyspark", "spark", "'pyspark[sql]'")

from patmine.spark.contrasts import mine_contrasts  # noqa: E402
from patmine.spark.itemsets import mine_itemsets  # noqa: E402
from patmine.spark.results import to_local  # noqa: E402
from patmine.spark.rules import mine_rules  # noqa: E402
from patmine.spark.scoring import evaluate, predict, recommend, transform  # noqa: E402
from patmine.spark.sequences import mine_sequences  # noqa: E402

__all__ = [
    "evaluate",
    "mine_contrasts",
    "mine_itemsets",
    "mine_rules",
    "mine_sequences",
    "predict",
    "recommend",
    "to_local",
    "transform",
]
