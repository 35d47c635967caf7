"""Pattern mining in baskets, tables, event logs and graphs.

Names are imported when first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

from patmine.core.errors import (
    InputError,
    OptionError,
    OutputError,
    PatmineError,
    TimeLimitReached,
    TooManyPatterns,
)

if TYPE_CHECKING:
    from patmine import datasets
    from patmine.compare import algorithms, compare_algorithms
    from patmine.contrast.classic.mine import border_difference, mine_borders
    from patmine.contrast.classic.result import Border
    from patmine.contrast.mine import mine_contrasts
    from patmine.contrast.result import Contrasts
    from patmine.data.baskets import Baskets
    from patmine.data.conditions import Condition, parse_pattern
    from patmine.data.graphs import Graphs
    from patmine.data.positions import Places, Tracks
    from patmine.data.sequences import Sequences
    from patmine.data.table import Table
    from patmine.data.texts import Texts
    from patmine.graphs.contrast import GraphContrasts
    from patmine.graphs.mine import mine_subgraphs, stream_subgraphs
    from patmine.graphs.regions.find import Regions, find_regions
    from patmine.graphs.result import Subgraphs
    from patmine.io.baskets import read_baskets
    from patmine.io.graphs import read_graphs
    from patmine.io.positions import read_places, read_tracks
    from patmine.io.sequences import read_sequences
    from patmine.io.table import read_table
    from patmine.io.texts import read_texts
    from patmine.itemsets.mine import count_itemsets, mine_itemsets, stream_itemsets
    from patmine.itemsets.result import Itemsets
    from patmine.patterns.base import Patterns
    from patmine.patterns.stream import PatternStream, load
    from patmine.rules.means import mine_mean_rules
    from patmine.rules.mine import mine_rules, stream_rules
    from patmine.rules.multilevel import mine_multilevel
    from patmine.rules.result import Rules
    from patmine.sequences.contrast.result import SequenceContrasts
    from patmine.sequences.episodes import Episodes, PeriodicItemsets, mine_episodes, mine_periodic
    from patmine.sequences.mine import mine_sequences, stream_sequences
    from patmine.sequences.result import SequentialPatterns
    from patmine.sequences.rules import SequenceRules, mine_sequence_rules
    from patmine.spatial.colocations import (
        ColocationRules,
        Colocations,
        mine_colocation_rules,
        mine_colocations,
    )
    from patmine.spatial.fine_routes import FineRoutes, mine_fine_routes
    from patmine.spatial.groups import MovingGroups, mine_groups
    from patmine.spatial.routes import Routes, mine_routes
    from patmine.spatial.routines import Routines, mine_routines
    from patmine.spatial.rules import SpatialRules, mine_spatial_rules
    from patmine.summaries.causal import causal_direction
    from patmine.summaries.clusters import find_clusters, find_overlapping_clusters
    from patmine.summaries.code_table import CodeTable
    from patmine.summaries.factors import factorize
    from patmine.summaries.groups import summarize_groups
    from patmine.summaries.imputation import impute
    from patmine.summaries.mine import summarize
    from patmine.summaries.ranking import LearnedRanking
    from patmine.summaries.sampling import ItemsetSampler, sample_itemsets
    from patmine.summaries.selection import select_patterns
    from patmine.text.clones.find import find_clones
    from patmine.text.clones.result import Clones, MissedRenames
    from patmine.text.clones.source import read_code
    from patmine.text.images.mine import mine_visual_phrases
    from patmine.text.images.pictures import read_images
    from patmine.text.images.result import VisualPhrases
    from patmine.text.phrases import mine_phrases
    from patmine.text.result import Phrases
    from patmine.text.topics.mine import mine_topics
    from patmine.text.topics.result import Topics

__version__ = "0.1.0"
__all__ = [
    "Baskets",
    "Border",
    "Clones",
    "CodeTable",
    "ColocationRules",
    "Colocations",
    "Condition",
    "Contrasts",
    "Episodes",
    "FineRoutes",
    "GraphContrasts",
    "Graphs",
    "InputError",
    "ItemsetSampler",
    "Itemsets",
    "LearnedRanking",
    "MissedRenames",
    "MovingGroups",
    "OptionError",
    "OutputError",
    "PatmineError",
    "PatternStream",
    "Patterns",
    "PeriodicItemsets",
    "Phrases",
    "Places",
    "Regions",
    "Routes",
    "Routines",
    "Rules",
    "SequenceContrasts",
    "SequenceRules",
    "Sequences",
    "SequentialPatterns",
    "SpatialRules",
    "Subgraphs",
    "Table",
    "Texts",
    "TimeLimitReached",
    "TooManyPatterns",
    "Topics",
    "Tracks",
    "VisualPhrases",
    "algorithms",
    "border_difference",
    "causal_direction",
    "compare_algorithms",
    "count_itemsets",
    "datasets",
    "factorize",
    "find_clones",
    "find_clusters",
    "find_overlapping_clusters",
    "find_regions",
    "impute",
    "load",
    "mine_borders",
    "mine_colocation_rules",
    "mine_colocations",
    "mine_contrasts",
    "mine_episodes",
    "mine_fine_routes",
    "mine_groups",
    "mine_itemsets",
    "mine_mean_rules",
    "mine_multilevel",
    "mine_periodic",
    "mine_phrases",
    "mine_routes",
    "mine_routines",
    "mine_rules",
    "mine_sequence_rules",
    "mine_sequences",
    "mine_spatial_rules",
    "mine_subgraphs",
    "mine_topics",
    "mine_visual_phrases",
    "parse_pattern",
    "read_baskets",
    "read_code",
    "read_graphs",
    "read_images",
    "read_places",
    "read_sequences",
    "read_table",
    "read_texts",
    "read_tracks",
    "sample_itemsets",
    "select_patterns",
    "stream_itemsets",
    "stream_rules",
    "stream_sequences",
    "stream_subgraphs",
    "summarize",
    "summarize_groups",
]

_HOMES = {
    "text.clones.find": ["find_clones"],
    "text.clones.result": ["Clones", "MissedRenames"],
    "text.clones.source": ["read_code"],
    "text.images.mine": ["mine_visual_phrases"],
    "text.images.pictures": ["read_images"],
    "text.images.result": ["VisualPhrases"],
    "compare": ["algorithms", "compare_algorithms"],
    "contrast.classic.mine": ["border_difference", "mine_borders"],
    "contrast.classic.result": ["Border"],
    "contrast.mine": ["mine_contrasts"],
    "contrast.result": ["Contrasts"],
    "data.baskets": ["Baskets"],
    "data.conditions": ["Condition", "parse_pattern"],
    "data.graphs": ["Graphs"],
    "io.graphs": ["read_graphs"],
    "graphs.contrast": ["GraphContrasts"],
    "graphs.mine": ["mine_subgraphs", "stream_subgraphs"],
    "graphs.regions.find": ["Regions", "find_regions"],
    "graphs.result": ["Subgraphs"],
    "data.sequences": ["Sequences"],
    "io.sequences": ["read_sequences"],
    "sequences.contrast.result": ["SequenceContrasts"],
    "sequences.episodes": ["Episodes", "PeriodicItemsets", "mine_episodes", "mine_periodic"],
    "sequences.mine": ["mine_sequences", "stream_sequences"],
    "sequences.rules": ["SequenceRules", "mine_sequence_rules"],
    "sequences.result": ["SequentialPatterns"],
    "data.table": ["Table"],
    "io.baskets": ["read_baskets"],
    "io.table": ["read_table"],
    "data.texts": ["Texts"],
    "io.texts": ["read_texts"],
    "text.phrases": ["mine_phrases"],
    "text.result": ["Phrases"],
    "text.topics.mine": ["mine_topics"],
    "text.topics.result": ["Topics"],
    "itemsets.mine": ["count_itemsets", "mine_itemsets", "stream_itemsets"],
    "itemsets.result": ["Itemsets"],
    "patterns.base": ["Patterns"],
    "patterns.stream": ["PatternStream", "load"],
    "rules.means": ["mine_mean_rules"],
    "rules.mine": ["mine_rules", "stream_rules"],
    "rules.multilevel": ["mine_multilevel"],
    "rules.result": ["Rules"],
    "data.positions": ["Places", "Tracks"],
    "io.positions": ["read_places", "read_tracks"],
    "spatial.colocations": [
        "ColocationRules",
        "Colocations",
        "mine_colocation_rules",
        "mine_colocations",
    ],
    "spatial.fine_routes": ["FineRoutes", "mine_fine_routes"],
    "spatial.groups": ["MovingGroups", "mine_groups"],
    "spatial.routes": ["Routes", "mine_routes"],
    "spatial.routines": ["Routines", "mine_routines"],
    "spatial.rules": ["SpatialRules", "mine_spatial_rules"],
    "summaries.causal": ["causal_direction"],
    "summaries.clusters": ["find_clusters", "find_overlapping_clusters"],
    "summaries.code_table": ["CodeTable"],
    "summaries.factors": ["factorize"],
    "summaries.groups": ["summarize_groups"],
    "summaries.imputation": ["impute"],
    "summaries.mine": ["summarize"],
    "summaries.ranking": ["LearnedRanking"],
    "summaries.sampling": ["ItemsetSampler", "sample_itemsets"],
    "summaries.selection": ["select_patterns"],
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "datasets":
            return importlib.import_module("patmine.datasets")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"patmine.{module}"), name)
        raise AttributeError(f"module 'patmine' has no attribute {name!r}")
