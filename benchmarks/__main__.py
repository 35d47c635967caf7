"""Print the tables of measured figures in docs/."""

import argparse
import re

from benchmarks.classifiers import TUNED, UNTUNED, auc_table, evolution_table, fitting_table
from benchmarks.clones import clone_table, image_table, motif_table, rename_table
from benchmarks.constraints import constraint_table
from benchmarks.contrasts import contrast_table, fluke_table
from benchmarks.costs import growth_table, memory_table, process_table
from benchmarks.graphs import region_table, subgraph_table
from benchmarks.phrases import phrase_race_table, quality_table, text_table
from benchmarks.privacy import (
    anonymity_table,
    breach_table,
    private_contrast_table,
    private_itemset_table,
)
from benchmarks.published import comparison_table, partition_table, spmf_table
from benchmarks.races import ratio_table
from benchmarks.rules import mlxtend_table, recommending_table, rule_fluke_table, rule_table
from benchmarks.sequences import anytime_table, log_table, sequence_fluke_table, sequence_spmf_table
from benchmarks.spark import large_table, spark_table, unit_table
from benchmarks.spatial import colocation_race_table, movement_table, place_table, recovery_table
from benchmarks.streams import fuzzy_stream_table, long_stream_table, piped_table, update_table
from benchmarks.summaries import (
    code_table_table,
    imputation_table,
    learning_table,
    planted_table,
    sampling_table,
    slim_table,
    summary_table,
)
from benchmarks.views import explorer_table, plot_table
from benchmarks.workloads import ROOT, SCRATCH

TABLES = {
    "tuned": lambda options: ratio_table("tuned", options.only, options.repeats),
    "untuned": lambda options: ratio_table("untuned", options.only, options.repeats),
    "ranked": lambda options: ratio_table("ranked", options.only, options.repeats),
    "constraints": lambda options: constraint_table(options.repeats),
    "subgroups": lambda options: ratio_table("tables", options.only, options.repeats),
    "contrasts": lambda options: contrast_table(options.repeats),
    "flukes": lambda options: fluke_table(),
    "classifiers": lambda options: auc_table(TUNED),
    "other-tables": lambda options: auc_table(UNTUNED, ours=2),
    "fitting": lambda options: fitting_table(options.repeats),
    "evolution": lambda options: evolution_table(),
    "rules": lambda options: rule_table(options.repeats),
    "rule-flukes": lambda options: rule_fluke_table(),
    "recommending": lambda options: recommending_table(options.repeats),
    "mlxtend": lambda options: mlxtend_table(options.repeats),
    "spmf": lambda options: spmf_table(options.only, options.repeats),
    "algorithms": lambda options: comparison_table(options.only, options.repeats),
    "partition": lambda options: partition_table(),
    "subgraphs": lambda options: ratio_table("graphs", options.only, options.repeats),
    "subgraph-kinds": lambda options: subgraph_table(options.repeats),
    "regions": lambda options: region_table(),
    "slim": lambda options: slim_table(options.only, options.repeats),
    "code-tables": lambda options: code_table_table(options.repeats),
    "summaries": lambda options: summary_table(options.repeats),
    "planted": lambda options: planted_table(),
    "imputation": lambda options: imputation_table(),
    "sampling": lambda options: sampling_table(options.repeats),
    "learning": lambda options: learning_table(),
    "sequences": lambda options: ratio_table("sequences", options.only, options.repeats),
    "sequences-spmf": lambda options: sequence_spmf_table(options.only, options.repeats),
    "logs": lambda options: log_table(options.repeats),
    "anytime": lambda options: anytime_table(),
    "sequence-flukes": lambda options: sequence_fluke_table(),
    "plots": lambda options: plot_table(options.repeats),
    "explorer": lambda options: explorer_table(),
    "spark": lambda options: spark_table(options.only, options.repeats),
    "spark-units": lambda options: unit_table(options.only),
    "spark-large": lambda options: large_table(),
    "colocations": lambda options: colocation_race_table(options.repeats),
    "places": lambda options: place_table(options.repeats),
    "movement": lambda options: movement_table(options.repeats),
    "periods": lambda options: recovery_table(),
    "phrases": lambda options: phrase_race_table(options.repeats),
    "segphrase": lambda options: quality_table(options.repeats),
    "texts": lambda options: text_table(options.repeats),
    "clones": lambda options: clone_table(),
    "renames": lambda options: rename_table(),
    "motifs": lambda options: motif_table(),
    "images": lambda options: image_table(),
    "updates": lambda options: update_table(),
    "long-streams": lambda options: long_stream_table(),
    "fuzzy-streams": lambda options: fuzzy_stream_table(),
    "pipes": lambda options: piped_table(),
    "anonymity": lambda options: anonymity_table(options.repeats),
    "breaches": lambda options: breach_table(),
    "private-itemsets": lambda options: private_itemset_table(),
    "private-contrasts": lambda options: private_contrast_table(),
    "memory": lambda options: memory_table(),
    "growth": lambda options: growth_table(options.repeats),
    "processes": lambda options: process_table(options.repeats),
}

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
parser.add_argument("--repeats", type=int, default=3, help="timed runs after the warm-up")
whole_or_part = parser.add_mutually_exclusive_group()
whole_or_part.add_argument("--only", nargs="+", default=[], help="words that a race's name has")
whole_or_part.add_argument("--write", action="store_true", help="update the pages in docs/")
options = parser.parse_args()

SCRATCH.mkdir(exist_ok=True)
for name in options.tables:
    header, *rows = TABLES[name](options)
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
    print(f"\n{table}", flush=True)
    if options.write:
        marker = f"<!-- {name} -->\n"
        (page,) = (page for page in ROOT.glob("docs/*.md") if marker in page.read_text())
        page.write_text(re.sub(rf"{marker}(\|.*\n)*", marker + table, page.read_text()))
