"""general-colocation, from a GeoDataFrame to its rules. The task is "distance prevalence"."""

import warnings

import geopandas
import pandas
from general_colocation.colocation import general
from serving import serve

warnings.simplefilter("ignore", FutureWarning)


def entrant(task, method, path, max_size):
    distance, least = map(float, task.split())
    table = pandas.read_csv(path)
    columns = {"class": table["species"], "id": table.index}
    frame = geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(table.x, table.y))
    query = {"k": max_size, "theta": least, "alpha": 0, "relation": "unit", "threshold": distance}
    return (
        lambda: general(frame, "geometry", "class", "id", **query)[1],
        lambda rules: [[sorted(r.antecedent), r.consequent, r.p, r.cp] for r in rules],
    )


serve(entrant)
