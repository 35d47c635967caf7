"""Things on upper floors that lower floors reach by name, imported when first used."""

import pkgutil
from typing import Any, NamedTuple

from patmine.core.errors import OptionError, listed
from patmine.core.options import choice


class Algorithm(NamedTuple):
    """A way to search, which `algorithm=` chooses. With no `kinds`, it serves them all."""

    name: str
    result: str
    paper: str
    implementation: str
    kinds: tuple[str, ...] = ()


class SameAnswer(NamedTuple):
    """A published search that is not run here, since a `kind` gives its answer."""

    name: str
    result: str
    paper: str
    kind: str
    more: str = ""  # the other keywords that it takes


class View(NamedTuple):
    """A way to draw a result, which names it in `view_names`. No report `shows_rows`."""

    implementation: str
    shows_rows: bool = False


def _of_sequences(name: str, paper: str, function: str, *kinds: str) -> Algorithm:
    return Algorithm(name, "sequences", paper, f"patmine.sequences.{function}", kinds)


def _classic(name: str, paper: str, function: str, *kinds: str) -> Algorithm:
    return Algorithm(name, "itemsets", paper, f"patmine.itemsets.classic.{function}", kinds)


def _by_trees(name: str, paper: str, method: str) -> Algorithm:
    kinds = ("emerging", "subgroup") if name == "fepm" else ("emerging", "jumping", "subgroup")
    return Algorithm(name, "contrasts", paper, f"patmine.contrast.trees.methods:{method}", kinds)


def _by_evolution(name: str, paper: str, method: str) -> Algorithm:
    home = "patmine.contrast.fuzzy.evolution"
    return Algorithm(name, "contrasts", paper, f"{home}:{method}", ("emerging", "subgroup"))


def _summary(name: str, paper: str, function: str, kind: str) -> Algorithm:
    return Algorithm(name, "summaries", paper, f"patmine.summaries.{function}", (kind,))


def _of_streams(name: str, paper: str, miner: str, *kinds: str) -> Algorithm:
    return Algorithm(name, "streams", paper, f"patmine.streams:{miner}", kinds)


RESULTS = {
    "itemsets": "patmine.itemsets.result:Itemsets",
    "itemset-classes": "patmine.itemsets.result:ItemsetClasses",
    "estimated-itemsets": "patmine.streams.result:EstimatedItemsets",
    "rules": "patmine.rules.result:Rules",
    "negative-rules": "patmine.rules.result:NegativeRules",
    "contrasts": "patmine.contrast.result:Contrasts",
    "mean-contrasts": "patmine.contrast.result:MeanContrasts",
    "fuzzy-contrasts": "patmine.contrast.fuzzy.result:FuzzyContrasts",
    "sequences": "patmine.sequences.result:SequentialPatterns",
    "sequence-contrasts": "patmine.sequences.contrast.result:SequenceContrasts",
    "sequence-rules": "patmine.sequences.rules:SequenceRules",
    "subgraphs": "patmine.graphs.result:Subgraphs",
    "graph-contrasts": "patmine.graphs.contrast:GraphContrasts",
    "regions": "patmine.graphs.regions.find:Regions",
    "episodes": "patmine.sequences.episodes:Episodes",
    "periodic-itemsets": "patmine.sequences.episodes:PeriodicItemsets",
    "contrast-classes": "patmine.contrast.result:EquivalenceClasses",
    "code-table": "patmine.summaries.code_table:CodeTable",
    "sequence-code-table": "patmine.summaries.serial:SequenceCodeTable",
    "tiles": "patmine.summaries.tiles:Tiles",
    "surprising-tiles": "patmine.summaries.tiles:SurprisingTiles",
    "factors": "patmine.summaries.factors:Factors",
    "group-summary": "patmine.summaries.groups:GroupSummary",
    "clusters": "patmine.summaries.clusters:Clusters",
    "private-itemsets": "patmine.privacy.result:PrivateItemsets",
    "private-contrasts": "patmine.privacy.result:PrivateContrasts",
    "estimates": "patmine.privacy.estimates:Estimates",
    "sample": "patmine.summaries.sampling:Sample",
    "colocations": "patmine.spatial.colocations:Colocations",
    "colocation-rules": "patmine.spatial.colocations:ColocationRules",
    "spatial-rules": "patmine.spatial.rules:SpatialRules",
    "moving-groups": "patmine.spatial.groups:MovingGroups",
    "routes": "patmine.spatial.routes:Routes",
    "fine-routes": "patmine.spatial.fine_routes:FineRoutes",
    "routines": "patmine.spatial.routines:Routines",
    "phrases": "patmine.text.result:Phrases",
    "topics": "patmine.text.topics.result:Topics",
    "clones": "patmine.text.clones.result:Clones",
    "missed-renames": "patmine.text.clones.result:MissedRenames",
    "visual-phrases": "patmine.text.images.result:VisualPhrases",
}

VIEWS = {
    "bars": View("patmine.viz.ranked:bars"),
    "front": View("patmine.viz.ranked:front"),
    "overlap": View("patmine.viz.ranked:overlap"),
    "lattice": View("patmine.viz.itemsets:lattice"),
    "tiles": View("patmine.viz.itemsets:tiles"),
    "scatter": View("patmine.viz.rules:scatter"),
    "network": View("patmine.viz.rules:network"),
    "matrix": View("patmine.viz.rules:matrix"),
    "rates": View("patmine.viz.contrasts:rates"),
    "roc": View("patmine.viz.contrasts:roc"),
    "vax": View("patmine.viz.vax:matrix", shows_rows=True),
    "vax-map": View("patmine.viz.vax:row_map", shows_rows=True),
    "paths": View("patmine.viz.branches:paths"),
    "flow": View("patmine.viz.branches:flow"),
    "drawings": View("patmine.viz.drawings:drawings"),
    "map": View("patmine.viz.maps:row_map", shows_rows=True),
    "route-map": View("patmine.viz.maps:route_map"),
    "attraction": View("patmine.viz.phrases:attraction"),
    "topics": View("patmine.viz.phrases:topics"),
    "participation": View("patmine.viz.spatial:participation"),
    "spans": View("patmine.viz.spatial:spans"),
    "steps": View("patmine.viz.spatial:steps"),
    "schedule": View("patmine.viz.spatial:schedule"),
    "source": View("patmine.viz.clones:source", shows_rows=True),
    "crops": View("patmine.viz.images:crops", shows_rows=True),
    "positions": View("patmine.viz.images:positions", shows_rows=True),
}
_FACES = {
    "chart": "patmine.viz.views:chart_of",
    "race": "patmine.viz.races:race",
    "report": "patmine.viz.report:report_of",
}

ALGORITHMS = (
    Algorithm(
        "auto",
        "itemsets",
        "after Eclat (Zaki 2000) and LCM (Uno et al. 2004)",
        "patmine.itemsets.engine.task:Search",
    ),
    _classic("apriori", "Agrawal and Srikant 1994", "apriori:apriori", "frequent"),
    _classic("apriori-tid", "Agrawal and Srikant 1994", "apriori_tid:apriori_tid", "frequent"),
    _classic("partition", "Savasere et al. 1995", "partition:partition", "frequent"),
    _classic("eclat", "Zaki 2000", "vertical:on_bitsets", "frequent"),
    _classic("declat", "Zaki and Gouda 2003", "vertical:on_diffsets", "frequent"),
    _classic("fp-growth", "Han, Pei and Yin 2000", "fp_growth:fp_growth", "frequent"),
    _classic("h-mine", "Pei et al. 2001", "h_mine:h_mine", "frequent"),
    _classic("apriori-close", "Pasquier et al. 1999", "apriori:apriori_close", "closed"),
    _classic("closet", "Pei, Han and Mao 2000", "fp_growth:fp_growth", "closed"),
    _classic("closet+", "Wang, Han and Pei 2003", "fp_growth:closet_plus", "closed"),
    _classic("fp-close", "Grahne and Zhu 2003", "fp_growth:fp_close", "closed"),
    _classic("charm", "Zaki and Hsiao 2002", "vertical:on_bitsets", "closed"),
    _classic("lcm", "Uno et al. 2004", "lcm:lcm", "closed"),
    _classic("max-miner", "Bayardo 1998", "max_miner:max_miner", "maximal"),
    _classic("mafia", "Burdick et al. 2001", "vertical:on_bitsets", "maximal"),
    _classic("genmax", "Gouda and Zaki 2001", "vertical:on_diffsets", "maximal"),
    _classic("fp-max", "Grahne and Zhu 2003", "fp_growth:fp_close", "maximal"),
    _classic("ms-apriori", "Liu, Hsu and Ma 1999", "apriori:ms_apriori", "multiple-supports"),
    _classic("apriori-inverse", "Koh and Rountree 2005", "apriori:apriori_inverse", "sporadic"),
    _classic(
        "apriori-rare",
        "Szathmary et al. 2007",
        "apriori:apriori_rare",
        "minimal-rare",
        "negative-border",
    ),
    _classic("arima", "Szathmary et al. 2007", "apriori:arima", "rare"),
    _classic("rp-tree", "Tsang, Koh and Dobbie 2011", "fp_growth:rp_tree", "rare-item"),
    Algorithm(
        "auto",
        "contrasts",
        "branch and bound, after Morishita and Sese 2000",
        "patmine.contrast.engine.task:search",
    ),
    Algorithm(
        "beam",
        "contrasts",
        "van Leeuwen and Knobbe 2012",
        "patmine.contrast.heuristics:beam",
        ("subgroup",),
    ),
    Algorithm(
        "mcts", "contrasts", "Bosc et al. 2018", "patmine.contrast.heuristics:mcts", ("subgroup",)
    ),
    Algorithm(
        "jep-producer",
        "contrasts",
        "Li, Ramamohanarao and Dong 2000",
        "patmine.contrast.classic.bounds:jep_producer",
        ("strong-jumping", "jumping-with-negation"),
    ),
    Algorithm(
        "cp-tree",
        "contrasts",
        "Fan and Ramamohanarao 2006",
        "patmine.contrast.classic.cp_tree:cp_tree",
        ("strong-jumping", "jumping-with-negation"),
    ),
    Algorithm(
        "mbd-llborder",
        "contrasts",
        "Dong and Li 1999",
        "patmine.contrast.classic.bounds:mbd_llborder",
        ("strong-jumping", "jumping-with-negation", "noise-tolerant"),
    ),
    Algorithm(
        "mine-ep",
        "contrasts",
        "Loekito and Bailey 2006",
        "patmine.contrast.classic.diagrams:mine_ep",
        ("strong-jumping", "jumping-with-negation", "noise-tolerant"),
    ),
    Algorithm(
        "mine-dep",
        "contrasts",
        "Loekito and Bailey 2006",
        "patmine.contrast.classic.diagrams:mine_dep",
        ("disjunctive",),
    ),
    _by_trees("lcmine", "García-Borroto et al. 2010", "best_splits"),
    _by_trees("cepm", "García-Borroto et al. 2010", "reweighting"),
    _by_trees("bagging", "García-Borroto et al. 2015", "bagging"),
    _by_trees("rfm", "García-Borroto et al. 2015", "random_forest"),
    _by_trees("eprfm", "Wang et al. 2010", "random_forest"),
    _by_trees("dbf", "García-Borroto et al. 2015", "banning_columns"),
    _by_trees("dbp", "García-Borroto et al. 2015", "banning_tests"),
    _by_trees("dbpl", "García-Borroto et al. 2015", "banning_roots"),
    _by_trees("fepm", "García-Borroto et al. 2011", "best_splits"),
    _by_trees("hrfm", "Loyola-González et al. 2017", "hellinger_forest"),
    _by_trees("mhrfm", "Cañete-Sifuentes et al. 2019", "oblique_forest"),
    _by_evolution("evaep", "García-Vico et al. 2016", "rule_by_rule"),
    _by_evolution("moea-efep", "García-Vico et al. 2018", "fronts"),
    _by_evolution("bd-efep", "García-Vico et al. 2019", "fronts"),
    _by_evolution("e2pamea", "García-Vico et al. 2020", "adaptive_fronts"),
    _summary("slim", "Smets and Vreeken 2012", "compression:by_slim", "code-table"),
    _summary("krimp", "Vreeken, van Leeuwen and Siebes 2011", "compression:by_krimp", "code-table"),
    _summary("sqs", "after Tatti and Vreeken 2012", "serial:by_sqs", "code-table"),
    _summary("tiling", "Geerts, Goethals and Mielikäinen 2004", "tiles:Tiles.greedy", "tiles"),
    _summary("surprise", "after De Bie 2011", "tiles:SurprisingTiles.greedy", "tiles"),
    _summary("asso", "Miettinen et al. 2008", "factors:asso", "factors"),
    _summary("from-below", "Belohlavek and Vychodil 2010", "factors:from_below", "factors"),
    _summary("diffnorm", "after Budhathoki and Vreeken 2015", "groups:summarize_groups", "groups"),
    _summary("origo", "after Budhathoki and Vreeken 2016", "causal:causal_direction", "direction"),
    _summary("imputation", "after Vreeken and Siebes 2008", "imputation:impute", "table"),
    _summary("clustering", "after Ugarte et al. 2015", "clusters:find_clusters", "clusters"),
    _summary(
        "ecclat",
        "after Durand and Crémilleux 2002",
        "clusters:find_overlapping_clusters",
        "clusters",
    ),
    _summary("teams", "Knobbe and Ho 2006", "selection:select_patterns", "selection"),
    _summary("two-step", "Boley et al. 2011", "sampling:sample_itemsets", "sample"),
    _summary("learned-ranking", "after Dzyuba et al. 2014", "ranking:LearnedRanking", "ranking"),
    _of_sequences("auto", "after PrefixSpan and BIDE (Wang and Han 2004)", "engine.search:tuned"),
    _of_sequences("gsp", "Srikant and Agrawal 1996", "classic.gsp:gsp", "frequent"),
    _of_sequences("spade", "Zaki 2001", "classic.spade:spade", "frequent"),
    _of_sequences("prefixspan", "Pei et al. 2001", "classic.prefixspan:prefixspan", "frequent"),
    _of_sequences("clospan", "Yan, Han and Afshar 2003", "classic.prefixspan:clospan", "closed"),
    _of_sequences("seqscout", "Mathonat et al. 2021", "contrast.anytime:seqscout", "subgroup"),
    _of_sequences(
        "mcts-extent", "Mathonat et al. 2021", "contrast.anytime:mcts_extent", "subgroup"
    ),
    _of_sequences("gepdsp", "Gao et al. 2016", "contrast.anytime:gepdsp", "distinguishing"),
    Algorithm(
        "auto",
        "subgraphs",
        "after gSpan and Gaston (Nijssen and Kok 2004)",
        "patmine.graphs.engine.search:tuned",
    ),
    Algorithm("gspan", "subgraphs", "Yan and Han 2002", "patmine.graphs.engine.search:gspan"),
    _of_streams("exact", "a tree of the frequent sets and their border", "IncrementalItemsets"),
    _of_streams("lossy", "Manku and Motwani 2002", "LossyCounting", "frequent"),
    _of_streams("items", "Manku and Motwani 2002", "LossyItems", "frequent"),
    _of_streams("tilted", "after Akhriza, Ma and Li 2015", "TiltedWindows", "frequent"),
    _of_streams("damped", "a window whose weights decay", "DampedWindow", "frequent"),
    _of_streams("emerging", "two windows in contrast", "EmergingPatterns", "emerging"),
    _of_streams("fepds", "after García-Vico et al. 2020", "FEPDS", "emerging"),
    _of_streams("ce3p-mds", "after García-Vico et al. 2021", "CE3PMDS", "emerging"),
)

_NON_OVERLAPPING = 'counting="non-overlapping"'
SAME_ANSWERS = (
    SameAnswer("ecsp", "sequences", "Zheng et al. 2016", "emerging"),
    SameAnswer("consgapminer", "sequences", "Ji, Bailey and Dong 2007", "minimal-distinguishing"),
    SameAnswer("kdsp-miner", "sequences", "Yang et al. 2015", "distinguishing"),
    SameAnswer("topes", "sequences", "Zaïane, Yacef and Kay 2007", "top-emerging"),
    SameAnswer("scp-miner", "sequences", "Wu et al. 2021", "distinguishing", _NON_OVERLAPPING),
    SameAnswer(
        "gd-dspminer",
        "sequences",
        "Wang et al. 2014",
        "minimal-distinguishing",
        'counting="all-occurrences"',
    ),
    SameAnswer("sld-tree", "sequences", "Li, Chen and Wu 2019", "location"),
    SameAnswer("tdcsp-tree", "sequences", "Li, Chen and Wu 2019", "time-distribution"),
    SameAnswer("cdspm", "sequences", "He et al. 2019", "conditional"),
    SameAnswer("dtep-miner", "sequences", "Duan et al. 2017", "distinguishing", "delays="),
    SameAnswer("gaston", "subgraphs", "Nijssen and Kok 2004", "frequent"),
    SameAnswer("closegraph", "subgraphs", "Yan and Han 2003", "closed"),
    SameAnswer("fogger", "subgraphs", "Zeng et al. 2009", "generator"),
    SameAnswer("lp-tree", "itemsets", "Pyun, Yun and Ryu 2014", "frequent"),
    SameAnswer("n-list", "itemsets", "Deng, Wang and Jiang 2012", "frequent"),
    SameAnswer("close-by-one", "itemsets", "Kuznetsov 1993", "closed"),
    SameAnswer("mrg-exp", "itemsets", "Szathmary et al. 2007", "minimal-rare"),
    SameAnswer("rarity", "itemsets", "Troiano et al. 2009", "rare"),
    SameAnswer("afrim", "itemsets", "Adda, Wu and Feng 2007", "rare"),
    SameAnswer("p-tree", "contrasts", "Fan and Ramamohanarao 2002", "strong-jumping"),
    SameAnswer("dgcp-tree", "contrasts", "Liu et al. 2014", "strong-jumping"),
    SameAnswer("tfp-tree", "contrasts", "Coenen, Leng and Ahmed 2004", "emerging"),
    SameAnswer("convergminer", "contrasts", "Li et al. 2013", "converging"),
)


def result_class(name: str) -> Any:
    """Return the class of a stored result."""
    return pkgutil.resolve_name(RESULTS[name])


def face(name: str) -> Any:
    """Return the function that draws a result or a race, or that writes a report."""
    return pkgutil.resolve_name(_FACES[name])


def algorithm_for(result: str, name: str, kind: str | None = None) -> Any:
    """Return the implementation of one of the algorithms that give `result`, of some `kind`."""
    for same in SAME_ANSWERS:
        if (same.result, same.name) == (result, name):
            more = f" with `{same.more}`" * bool(same.more)
            raise OptionError(
                f'patmine does not run {name!r}. `kind="{same.kind}"`{more} gives the same answer.'
            )
    known = {row.name: row for row in ALGORITHMS if row.result == result}
    row = known[choice("algorithm", name, known)]
    if kind is not None and row.kinds and kind not in row.kinds:
        raise OptionError(
            f'`algorithm="{name}"` does not find {kind!r} patterns. '
            f"Set `kind=` to {listed(row.kinds, 'or')}."
        )
    return pkgutil.resolve_name(row.implementation)


def first_kind(result: str, name: str) -> str | None:
    """Return the kind that an algorithm gives unless it is told, if it serves only some."""
    return next(
        (r.kinds[0] for r in ALGORITHMS if (r.result, r.name) == (result, name) and r.kinds), None
    )
