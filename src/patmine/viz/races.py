"""The view of a comparison of algorithms."""

import polars as pl

from patmine.compare import Comparison
from patmine.viz.chart import Chart, hovering, in_legend, of_group

_PANELS = {"seconds": "seconds", "peak_mb": "peak memory in MB"}


def race(compared: Comparison) -> Chart:
    """Draw time and memory against the threshold, which falls to the right."""
    runs = compared.runs.filter(pl.col("seconds").is_not_null()).sort("min_count", descending=True)
    hardest = runs.sort("min_count", "seconds", descending=[False, True])
    traces, layout = [], {}
    for code, name in enumerate(hardest["algorithm"].unique(maintain_order=True)):
        own, marker = runs.filter(algorithm=name), of_group(code) | {"size": 8}
        details = [
            f"<b>{name}</b><br>{run['patterns']:,} patterns<br>{run['seconds']:.3g} s, "
            f"{run['peak_mb']:,.0f} MB"
            for run in own.iter_rows(named=True)
        ]
        for axis, column in zip(("", "2"), _PANELS, strict=True):
            traces.append(
                {"mode": "lines+markers", "x": own["min_count"].to_list(), "marker": marker}
                | {"y": own[column].to_list(), "xaxis": f"x{axis}", "yaxis": f"y{axis}"}
                | {"legendgroup": name}
                | hovering(details)
                | ({} if axis else in_legend(name))
            )
    counts = runs["min_count"].unique().to_list()
    for axis, title, domain in zip(
        ("", "2"), _PANELS.values(), ([0, 0.44], [0.56, 1]), strict=True
    ):
        layout[f"xaxis{axis}"] = {"type": "log", "autorange": "reversed", "domain": domain} | {
            "title": {"text": "least count: lower is harder"},
            "tickvals": counts,
            "tickformat": ",",
            "anchor": f"y{axis}",
        }
        layout[f"yaxis{axis}"] = {"title": {"text": title}, "anchor": f"x{axis}"} | (
            {"rangemode": "tozero"} if axis else {"type": "log", "dtick": "D2", "tickformat": "~g"}
        )
    unfinished = len(compared.runs) - len(runs)
    return Chart(
        "Time and memory of each algorithm",
        f"{compared.header()}."
        + f" Runs that did not finish, {unfinished} in all, have no dot." * bool(unfinished),
        traces,
        layout | {"legend": {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}},
    )
