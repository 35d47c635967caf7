"""The commands, by their heading in the help and by their module.

Each is imported only when it runs, so that the list of them prints at once.
"""

COMMANDS = {
    "Baskets and tables": {
        "baskets": {
            "itemsets": "Find the sets of items that many baskets hold.",
            "rules": "Find association rules.",
            "recommend": "Suggest items for baskets, from saved rules, as CSV.",
            "multilevel": "Find the frequent sets of items and of their groups.",
            "means": "Find rules about the mean of a number.",
        },
        "contrast": {"contrast": "Find what sets one group of rows apart from the others."},
        "classify": {
            "classify": "Cross-validate a classifier, and print its scores and its patterns."
        },
        "summaries": {"summarize": "Find a few patterns that together describe the data."},
        "streams": {
            "stream": "Mine a file, a pipe or a Kafka topic as it comes, and print JSON Lines."
        },
    },
    "Event logs and graphs": {
        "sequences": {
            "sequences": "Find the events that follow each other, or that set a class apart.",
            "sequence-rules": "Find what follows what in sequences.",
            "episodes": "Find the events that follow each other again and again in one long log.",
            "periodic": "Find the sets of items that are never absent for long.",
        },
        "graphs": {
            "subgraphs": "Find the fragments that many graphs hold, or that set a class apart.",
            "regions": "Find the part of a network that is dense, grew denser, or has many marks.",
        },
    },
    "Places and movement": {
        "spatial": {
            "colocations": "Find the features whose points are often near each other.",
            "colocation-rules": "Find what stands near what.",
            "spatial-rules": "Find rules about what lies in, on and near places of one kind.",
            "groups": "Find the objects that move together: convoys, flocks and swarms.",
            "routes": "Find the regions, or the kinds of place, that are visited in turn.",
            "fine-routes": "Find where the kinds of place are that are visited in turn.",
            "routines": "Find the periods of each object's visits, and where it is when.",
        },
    },
    "Text, code and images": {
        "phrases": {
            "phrases": "Find the runs of words that act as one.",
            "segment": "Cut texts into phrases and words, from saved phrases, as CSV.",
            "topics": "Find the topics of texts, and the phrases of each.",
        },
        "clones": {
            "clones": "Find copied code, and the names that someone forgot to change in it."
        },
        "images": {"images": "Find the patches that stand near each other in many images."},
    },
    "Privacy": {
        "privacy": {
            "anonymity": "Measure a table's k-anonymity, l-diversity and t-closeness.",
            "anonymize": "Blur a table until every row hides among like ones.",
            "randomize": "Flip the items of each basket at random.",
            "perturb": "Keep each row of a table, or replace it by a random one.",
            "add-noise": "Add normal noise to columns of numbers.",
            "estimate": "Find the frequent itemsets of data that was randomized or perturbed.",
            "private-itemsets": "Find the commonest itemsets, with differential privacy.",
            "private-contrast": "Find what sets a class apart, with differential privacy.",
            "hide": "Delete few items from baskets, until some itemsets or rules cannot be mined.",
            "audit": "Bound the counts that a reader of a saved result can deduce.",
            "joint-itemsets": "Find the frequent itemsets of several parties, who keep their rows.",
        },
    },
    "Looking at data and results": {
        "profile": {"profile": "Describe a table, or other data and the thresholds worth trying."},
        "explore": {"explore": "Explore data, or a saved result, on a local page."},
        "commands": {"show": "Print or convert a result that was saved as Parquet."},
    },
    "Tools": {
        "commands": {
            "sample": "Print generated data to try patmine on.",
            "algorithms": "List the algorithms that --algorithm and --miner take.",
            "compare": "Time algorithms for itemsets side by side, and check that they agree.",
        },
        "warmup": {"warmup": "Compile the usual searches now, as for an image or a cluster."},
    },
}
