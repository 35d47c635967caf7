"""Print pyCANON's k, l and t of a CSV file."""

import json
import sys

import pandas as pd
from pycanon import anonymity

path, sensitive, *known = sys.argv[1:]
table = pd.read_csv(path, dtype=dict.fromkeys(known, str), keep_default_na=False)
k = anonymity.k_anonymity(table, known)
diversity = anonymity.l_diversity(table, known, [sensitive])
print(json.dumps([int(k), int(diversity), float(anonymity.t_closeness(table, known, [sensitive]))]))
