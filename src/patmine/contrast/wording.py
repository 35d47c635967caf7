"""A contrast for people to read: as a row of a table, or as a sentence."""

import math
from typing import Any

from patmine.core.errors import counted
from patmine.core.text import LEAST_P, printable
from patmine.data.conditions import column_text, value_text

Row = dict[str, Any]
_HOLDS_AT = 0.05
_NONE = "-"
_VERDICTS = {
    "yes": "It holds.",
    "no": "It does not hold.",
    "unsure": "These rows do not settle it.",
}


def subject(target: str | None, row: Row) -> str:
    """Name a pattern's class, or its numeric target."""
    column = column_text(target or ("target" if "target_mean" in row else "class"))
    return column if "target_mean" in row else f"{column} = {value_text(row['class'])}"


def title(row: Row, subject: str, noun: str) -> str:
    """Introduce the patterns of one class."""
    if "target_mean" in row:
        return f"{row['class'].capitalize()} {subject}"
    if row["is_change"]:
        subject = f"More common {row['class']}"
        return subject if "site" in row else f"{subject} ({counted(row['rows_target'], noun)})"
    if "site" in row:
        return subject
    return f"{subject} in {counted(row['rows_target'], noun)} ({share_text(row['base_rate'])})"


def table_row(row: Row, extra: list[str]) -> Row:
    """Return the cells that show a pattern, with the `extra` measures."""
    own, low, high, others = _levels(row)
    level = "mean" if "target_mean" in row else "rate"
    cells: Row = {
        name: row[name] for name in ("pattern", "closure", "site", "count") if name in row
    }
    if row["is_change"]:
        cells |= _supports(row)
    cells |= {level: own, "95% interval": _NONE if _NONE in (own, low) else f"{low} to {high}"}
    cells |= {} if row["is_change"] else {"others": others}
    if (mined := _as_mined(row)) is not None:
        return cells | {
            "as mined": mined,
            "p_adjusted": p_text(row["p_adjusted"]),
            "holds": _holds(row),
        }
    cells |= {name: row[name] for name in extra}
    return cells | {name: p_text(row[name]) for name in ("p_value", "p_adjusted")}


def finding(row: Row, subject: str, noun: str, is_evaluated: bool) -> str:
    """Say what a pattern shows."""
    own, low, high, others = _levels(row)
    pattern = row["pattern"] + (f" at site {row['site']}" if "site" in row else "")
    if not row["count"]:
        return printable(f"There are no {noun}s with {pattern}.")
    rows = f"the {counted(row['count'], noun)} with {pattern}"
    interval = f" (95% interval {low} to {high})" * (low != _NONE)
    rest = f", against {others} {'in' if 'target_mean' in row else 'of'} the rest"
    rest = ", and there are no others" if others == _NONE else rest
    if row["is_change"]:
        before, after = _supports(row).values()
        claim = f"The share of {noun}s with {pattern} went from {before} before to {after} after"
    elif "target_mean" in row:
        claim = f"In {rows}, {subject} averages {own}{interval}{rest}"
    else:
        claim = f"Of {rows}, {own}{interval} have {subject}{rest}"
    p = p_text(row["p_adjusted"])
    claim += f"; adjusted p {p if '<' in p else f'= {p}'}."
    if is_evaluated:
        claim += "" if row["is_change"] else f" As mined, it was {_as_mined(row)}."
        claim += f" {_VERDICTS[_holds(row)]}"
    return printable(claim)


def _supports(row: Row) -> dict[str, str]:
    """Return the shares of the rows before, and of those after, that hold a pattern."""
    sides = ("target", "other") if row["class"] == "before" else ("other", "target")
    counts = ((row[f"count_{side}"], row[f"rows_{side}"]) for side in sides)
    before, after = (share_text(count / rows if rows else math.nan) for count, rows in counts)
    return {"before": before, "after": after}


def _levels(row: Row) -> list[str]:
    """Return the rate or mean, the ends of its interval, and that of the other rows."""
    if "target_mean" in row:
        mean, margin = row["target_mean"], row["target_margin"]
        return [_number(x, row) for x in (mean, mean - margin, mean + margin, row["other_mean"])]
    rest = row["rows_target"] + row["rows_other"] - row["count"]
    others = (row["rows_target"] - row["count_target"]) / rest if rest else math.nan
    return [
        *(share_text(row[f"confidence{end}"]) for end in ("", "_low", "_high")),
        share_text(others),
    ]


def _as_mined(row: Row) -> str | None:
    if "mined_target_mean" in row:
        return _number(row["mined_target_mean"], row)
    return share_text(row["mined_confidence"]) if "mined_confidence" in row else None


def _holds(row: Row) -> str:
    """Say whether new rows confirm a pattern, point the other way, or are too few to tell."""
    if "target_mean" in row:
        lead = (row["target_mean"] - row["other_mean"]) * (1 if row["class"] == "higher" else -1)
    else:
        lead = row["confidence"] - row["base_rate"]
    return "no" if lead < 0 else "yes" if row["p_adjusted"] <= _HOLDS_AT else "unsure"


def share_text(share: float) -> str:
    """Write a share as a percentage, with more digits near its ends."""
    if math.isnan(share):
        return _NONE
    gap = min(share, 1 - share)  # a rare class must not round to nothing
    is_near_end = 1e-9 < gap < (0.01 if share < 0.5 else 0.001)
    return f"{share:.{-1 - math.floor(math.log10(gap)) if is_near_end else 1}%}"


def _number(value: float, row: Row) -> str:
    """Round to the digits that tell the mean from the others'."""
    gap = abs(row["target_mean"] - row["other_mean"])
    is_gap = 1e-14 * abs(row["target_mean"]) < gap < math.inf
    digits = max(2 - math.floor(math.log10(gap)), 0) if is_gap else 2
    return f"{value:,.{digits}f}" if math.isfinite(value) else _NONE


def p_text(p: float) -> str:
    """Write a p-value."""
    return f"< {LEAST_P:g}" if p < LEAST_P else f"{p:.2g}" if p >= 0.0001 else f"{p:.0e}"
