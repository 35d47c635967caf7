"""Rules from a ragged CSV file, as mlxtend's guide writes it."""

import csv
import sys
from pathlib import Path

import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

rows = list(csv.reader(Path(sys.argv[1]).read_text().splitlines()))
encoder = TransactionEncoder()
table = pd.DataFrame(encoder.fit_transform(rows), columns=encoder.columns_)
itemsets = fpgrowth(table, min_support=0.001, use_colnames=True)
rules = association_rules(itemsets, metric="confidence", min_threshold=0.5)
rules.to_csv(sys.stdout, index=False)
