"""The table of measures. Columns, searches and the docs all read it.

A *fact* is a number that a family of patterns supplies, with its range over a branch of the search.
Every other measure is a formula over facts. Run on arrays it gives a column, and run on those
ranges it gives the bound.
"""

import re
from enum import Flag
from typing import Any, Literal, NamedTuple


class Trend(Flag):
    """The ways that a value can move as a pattern grows."""

    STEADY = 0
    RISES = 1
    FALLS = 2
    EITHER = 3


class Measure(NamedTuple):
    """A row of the table.

    Attributes
    ----------
    formula
        In the expression language; a fact has none. It divides last, so that equal ratios tie. A
        family that has a fact of the same name uses that instead.
    of_rules
        The formula over the counts of a rule and its sides, where `formula` is another family's.
    of_contrasts
        The formula over the counts in a target class and in the other rows.
    shape
        Of that formula, over those two counts. A monotone one rises with one and falls with the
        other. Either kind is greatest at a corner of their ranges, which gives a tight bound.
    takes
        What is named in brackets after it. A class or a size is optional.
    trend
        A fact's. For a sum it holds while no term is negative.
    depends_on
        What decides a fact's value: the rows that the pattern matches, its items, or more.
    """

    name: str
    meaning: str
    formula: str | None = None
    takes: Literal["class", "column", "item", "size"] | None = None
    kind: type = float
    higher_is_better: bool = True
    trend: Trend = Trend.EITHER
    depends_on: Literal["cover", "items", "data"] = "data"
    is_sum: bool = False
    of_rules: str | None = None
    of_contrasts: str | None = None
    shape: Literal["monotone", "convex"] | None = "monotone"


def _of_cover(name: str, meaning: str, trend: Trend, *, counts_rows: bool) -> Measure:
    row = Measure(name, meaning, trend=trend, depends_on="cover")
    return row._replace(takes="class", kind=int) if counts_rows else row


def _of_column(name: str, meaning: str, trend: Trend = Trend.EITHER) -> Measure:
    return Measure(
        name, meaning, takes="column", trend=trend, depends_on="items", is_sum=name == "sum"
    )


def _spelt(formula: str) -> str:
    """Put names for the letters: `a` of `P` target rows, and `b` of `N` others, of `n` in all."""
    names = {"a": "count_target", "b": "count_other", "P": "rows_target", "N": "rows_other"}
    return re.sub(r"\b[abPNn]\b", lambda letter: names.get(letter[0], "rows"), formula)


def _contrast(name: str, meaning: str, formula: str, **more: Any) -> Measure:
    return Measure(name, meaning, of_contrasts=_spelt(formula), **more)


def _on_sides(formula: str) -> str:
    """Put names for the letters: `a` of `n` rows hold both sides, `x` the left, `y` the right."""
    names = {"a": "count", "x": "antecedent_count", "y": "consequent_count", "n": "rows"}
    return re.sub(r"\b[axyn]\b", lambda letter: names[letter[0]], formula)


def _rule(name: str, meaning: str, formula: str, **more: Any) -> Measure:
    return Measure(name, meaning, _on_sides(formula), **more)


def _wilson(sign: str) -> str:
    z = 1.959963984540054
    margin = f"{z} * sqrt(if(a + b == 0, 0, a * b / (a + b)) + {z * z / 4})"
    return f"min(max((a + {z * z / 2} {sign} {margin}) / (a + b + {z * z}), 0), 1)"


_INFORMATION = " + ".join(
    f"if({cell} == 0, 0, {cell} * log2({cell} * n / ({row} * {column})))"
    for row, cells in {"(a + b)": ("a", "b"), "(n - a - b)": ("(P - a)", "(N - b)")}.items()
    for cell, column in zip(cells, "PN", strict=True)
)
_FISHER = "log10_fisher(a, x - a, y, n - y)"
_MARGINS = "max(x * y * ((n - x) * (n - y)), 1)"
_EXCEPTIONS = "(antecedent_count - count)"
MEASURES = {
    measure.name: measure
    for measure in (
        _of_cover("count", "rows that hold the pattern", Trend.FALLS, counts_rows=True),
        _of_cover("rows", "rows in the data", Trend.STEADY, counts_rows=True),
        Measure("support", "the share of rows that hold it", "count / rows", takes="class"),
        Measure("count_high", "the most that a count in a stream may truly be", kind=int),
        Measure("size", "items in it", kind=int, trend=Trend.RISES, depends_on="items"),
        Measure("area", "cells of the data that it covers", "size * count", "class", int),
        Measure("max_item_count", "rows that hold its commonest item", kind=int, trend=Trend.RISES),
        Measure("any_count", "rows that hold any of its items", kind=int, trend=Trend.RISES),
        Measure(
            "all_confidence",
            "the confidence of its weakest rule",
            "count / max_item_count",
            of_rules=_on_sides("a / max(x, y)"),
        ),
        Measure("bond", "how often any of its items means all of them", "count / any_count"),
        _of_cover("weight", "the weight of the rows that hold it", Trend.FALLS, counts_rows=False),
        _of_cover("total_weight", "the weight of all rows", Trend.STEADY, counts_rows=False),
        Measure("weighted_support", "its share of that weight", "weight / total_weight"),
        Measure("utility", "what its items bring, in the rows that hold it", is_sum=True),
        Measure(
            "contains",
            "whether it holds the item",
            takes="item",
            kind=bool,
            trend=Trend.RISES,
            depends_on="items",
        ),
        Measure(
            "events",
            "events in a sequential pattern",
            kind=int,
            trend=Trend.RISES,
            depends_on="items",
        ),
        Measure(
            "cycles",
            "independent cycles in a subgraph",
            kind=int,
            trend=Trend.RISES,
            depends_on="items",
        ),
        Measure("region_score", "what a region of a graph was chosen to maximize"),
        Measure("prevalence", "the least share of a feature's places that take part in it"),
        Measure("max_participation", "the greatest such share"),
        Measure(
            "rarest_count",
            "the fewest places of one feature that take part, or did when it was mined",
            kind=int,
        ),
        Measure("spread", "the greatest spread of the places at one step", higher_is_better=False),
        Measure("repeats", "periods in which an object follows it", kind=int),
        Measure("periodicity", "how strongly the visits to its spots keep to its period"),
        Measure(
            "median_time",
            "the median time from its first event to its last",
            higher_is_better=False,
        ),
        Measure(
            "period",
            "the longest time without it, or a routine's length",
            trend=Trend.RISES,
            higher_is_better=False,
        ),
        Measure("tokens", "tokens that the copies of a block share", kind=int, is_sum=True),
        Measure("statements", "statements that they share", kind=int),
        Measure("unchanged", "uses of a name that a copy keeps", kind=int, is_sum=True),
        Measure(
            "unchanged_ratio",
            "their share of its uses",
            "unchanged / count",
            higher_is_better=False,
        ),
        Measure("suspicion", "how much a kept name looks like a missed rename"),
        Measure("neighbourhoods", "features with all its words near them", kind=int, is_sum=True),
        Measure("interest", "times more neighbourhoods than by chance"),
        Measure(
            "evidence",
            "the bits of its interest, over the images that hold it",
            "count * log2(interest)",
        ),
        Measure("location_score", "how well the place where it first occurs tells the class"),
        Measure("location_cut", "the place that tells it best"),
        Measure(
            "location_deviation",
            "the greater standard deviation of that place",
            higher_is_better=False,
        ),
        Measure(
            "is_earlier", "whether the class has it up to the cut, and the others after", kind=bool
        ),
        _of_column("sum", "the total over its items", Trend.RISES),
        _of_column("min", "the least", Trend.FALLS),
        _of_column("max", "the greatest", Trend.RISES),
        _of_column("range", "the greatest less the least", Trend.RISES),
        _of_column("avg", "the mean"),
        _of_column("median", "the middle value, or the mean of the middle two"),
        _of_column("var", "the population variance"),
        Measure("antecedent_count", "rows that hold the antecedent", kind=int, trend=Trend.FALLS),
        Measure("consequent_count", "rows that hold the consequent", kind=int, trend=Trend.FALLS),
        Measure(
            "confidence",
            "how often the rule is right",
            "count / antecedent_count",
            of_contrasts=_spelt("a / (a + b)"),
        ),
        Measure(
            "lift",
            "times more often than by chance; 1 is independence",
            "rows * count / (antecedent_count * consequent_count)",
            of_contrasts=_spelt("n * a / ((a + b) * P)"),
        ),
        Measure(
            "leverage",
            "support above chance; 0 is independence",
            "(rows * count - antecedent_count * consequent_count) / (rows * rows)",
        ),
        Measure(
            "conviction",
            "times fewer exceptions than by chance",
            "if(consequent_count == rows, 1, "
            f"(rows - consequent_count) * antecedent_count / (rows * {_EXCEPTIONS}))",
        ),
        Measure(
            "odds_ratio",
            "the consequent's odds with the antecedent, over those without it",
            "count * (rows - antecedent_count - consequent_count + count) "
            f"/ ({_EXCEPTIONS} * (consequent_count - count))",
            of_contrasts=_spelt("a * (N - b) / (b * (P - a))"),
        ),
        _rule("antecedent_support", "the share of rows that hold the antecedent", "x / n"),
        _rule("consequent_support", "the share that hold the consequent", "y / n"),
        _rule(
            "exceptions", "rows where the rule is wrong", "x - a", kind=int, higher_is_better=False
        ),
        _rule("excess_count", "rows above chance", "(n * a - x * y) / n"),
        _rule("phi", "the correlation of its sides", f"(n * a - x * y) / sqrt({_MARGINS})"),
        _rule(
            "certainty",
            "the share of the expected exceptions that it lacks",
            "if(y == n, 0, (n * a - x * y) / (x * (n - y)))",
        ),
        _rule(
            "zhangs_metric",
            "from -1 for exclusion, through 0, to 1 for implication",
            "(n * a - x * y) / max(max(a * (n - x), x * (y - a)), 1)",
        ),
        _rule("jaccard", "how often either side means both", "a / (x + y - a)"),
        _rule("cosine", "the geometric mean of the confidences both ways", "a / sqrt(x * y)"),
        _rule("kulczynski", "their mean; 0.5 is neutral", "a * (x + y) / (2 * x * y)"),
        _rule("max_confidence", "the greater of them", "a / min(x, y)"),
        _rule(
            "imbalance_ratio",
            "how unequal its sides' counts are; 0 is balance",
            "abs(x - y) / (x + y - a)",
            higher_is_better=False,
        ),
        Measure("chi_squared_p", "the two-sided p of `chi_squared`", higher_is_better=False),
        Measure("improvement", "its confidence, less the best of any part of its antecedent"),
        Measure(
            "idle_p",
            "the greatest p of an antecedent's item, in the rows that hold the others",
            higher_is_better=False,
        ),
        Measure("representativity", "the share of rows where its items are known; in baskets, 1"),
        Measure("belief", "the confidence that was stated for it", depends_on="items"),
        Measure("unexpectedness", "how far off that is", "abs(count / antecedent_count - belief)"),
        Measure("count_target", "rows of the class that hold it", kind=int, trend=Trend.FALLS),
        Measure("count_other", "other rows that hold it", kind=int, trend=Trend.FALLS),
        Measure("rows_target", "rows of the class", kind=int, trend=Trend.STEADY),
        Measure("rows_other", "other rows", kind=int, trend=Trend.STEADY),
        Measure(
            "subset_count_other",
            "the most other rows that hold any k of its items; k is 2 unless given",
            takes="size",
            kind=int,
        ),
        _contrast("base_rate", "the class's share of all rows", "P / n"),
        _contrast("tpr", "its support in the class", "a / P"),
        _contrast("fpr", "its support in the other rows", "b / N", higher_is_better=False),
        _contrast("growth_rate", "the ratio of those two", "if(a == 0, 0, a * N / (b * P))"),
        _contrast("signed_difference", "the first less the second", "(a * N - b * P) / (P * N)"),
        _contrast(
            "support_difference", "the size of that", "abs(a * N - b * P) / (P * N)", shape="convex"
        ),
        _contrast(
            "wracc", "rows of the class above chance, as a share", "(a * N - b * P) / (n * n)"
        ),
        _contrast("generalization_quotient", "rows of the class for each other", "a / (b + 1)"),
        _contrast(
            "smoothed_odds_ratio",
            "the odds ratio with a half added to each cell",
            "(a + 0.5) * (N - b + 0.5) / ((b + 0.5) * (P - a + 0.5))",
        ),
        _contrast(
            "gain",
            "its support in the class, times the bits of its lift and the class",
            "if(a == 0, 0, a * log2(a * n * n / ((a + b) * P * P)) / P)",
            shape="convex",
        ),
        _contrast(
            "sup_max_k",
            "its support in the class, less the greatest of any k of its items in the others",
            "(a * N - subset_count_other * P) / (P * N)",
            takes="size",
            shape=None,
        ),
        _contrast(
            "mutual_information",
            "the bits that it tells about the class",
            f"({_INFORMATION}) / n",
            shape="convex",
        ),
        _contrast(
            "chi_squared",
            "Pearson's statistic, with no correction",
            "n * (a * N - b * P) * (a * N - b * P) / max((a + b) * (n - a - b) * P * N, 1)",
            of_rules=_on_sides(f"n * (n * a - x * y) * (n * a - x * y) / {_MARGINS}"),
            shape="convex",
        ),
        _contrast(
            "strength",
            "its support in the class, times its share of the two supports",
            "if(a == 0, 0, a * a * N / (P * (a * N + b * P)))",
        ),
        _contrast("confidence_low", "the start of Wilson's 95% interval", _wilson("-")),
        _contrast("confidence_high", "its end", _wilson("+")),
        _contrast(
            "p_value",
            "Fisher's, one-sided; for a numeric target, Welch's, two-sided",
            "pow(10, log10_fisher(a, b, P, N))",
            of_rules=_on_sides(f"pow(10, {_FISHER})"),
            higher_is_better=False,
        ),
        _contrast(
            "log10_p",
            "its logarithm, which tells apart values below 1e-308",
            "log10_fisher(a, b, P, N)",
            of_rules=_on_sides(_FISHER),
            higher_is_better=False,
        ),
        Measure("p_adjusted", "the p corrected for all patterns tested", higher_is_better=False),
        Measure("significance_level", "the p that a pattern of its size must reach"),
        Measure("degree_target", "the sum of the degrees to which the class's rows fit it"),
        Measure("degree_other", "that of the other rows"),
        _contrast(
            "fuzzy_growth_rate",
            "the growth rate by those sums",
            "if(degree_target == 0, 0, degree_target * N / (degree_other * P))",
            shape=None,
        ),
        Measure("group_difference", "its highest support in any class, less its lowest"),
        Measure("group_p_value", "Pearson's, over all classes at once", higher_is_better=False),
        Measure("target_mean", "the mean of a numeric target in its rows"),
        Measure("target_margin", "half the width of that mean's 95% interval"),
        Measure("other_mean", "the mean in the other rows"),
        Measure("impact", "the root of its count, times its mean's lead over the overall mean"),
        Measure(
            "pooled_p_value",
            "the two-sided p of its mean, by the variance of all rows",
            higher_is_better=False,
        ),
        Measure("estimate", "its count before the data was perturbed, without bias"),
        Measure("standard_error", "of that estimate", higher_is_better=False),
        Measure("text_count", "texts that hold the phrase", kind=int),
        Measure("significance", "standard deviations by which its count passes chance"),
        Measure("pmi", "the logarithm of its count over that of chance"),
        Measure("pointwise_kl", "that, times its count for each word of the texts"),
        Measure("g_squared", "the likelihood ratio of its two parts"),
        Measure("quality", "how like the good phrases it is, from 0 to 1", depends_on="items"),
        Measure("topic_count", "times that it is in its topic", kind=int),
        Measure("coverage", "the share of its topic's texts that have it there"),
        Measure("purity", "the logarithm of that, over its share with the closest other topic"),
        Measure("phraseness", "the logarithm of its coverage over that of chance"),
        Measure("completeness", "1, less the share of it that the likeliest further word has"),
        Measure("kert_score", "its coverage, times a blend of purity and phraseness"),
        Measure(
            "usage",
            "times that the summary, or the segmentation, uses it",
            takes="class",
            kind=int,
            is_sum=True,
        ),
        Measure(
            "skips",
            "events that those uses pass over",
            kind=int,
            higher_is_better=False,
            is_sum=True,
        ),
        Measure("windows", "events at which a close occurrence starts", kind=int, is_sum=True),
        Measure("bits", "the length of its code", higher_is_better=False),
        Measure("bits_saved", "against the standard code, after paying for its place in the table"),
        Measure("new_cells", "ones that it covers and no earlier tile does", kind=int, is_sum=True),
        Measure(
            "wrong_cells",
            "zeros that it covers and no earlier factor does",
            kind=int,
            higher_is_better=False,
            is_sum=True,
        ),
        Measure("information", "the bits that its tile tells, given the margins and earlier tiles"),
        Measure("surprise", "that information, for each bit that describes the tile"),
        Measure("homogeneity", "its share of the items in the rows that hold it"),
        Measure("concentration", "the mean over those rows of 1 / the candidates that they hold"),
    )
}
