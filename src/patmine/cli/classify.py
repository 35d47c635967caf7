"""The command that cross-validates a classifier."""

import shutil
from dataclasses import replace
from typing import Any, Literal

from patmine import classify as estimators
from patmine.cli.messages import for_command_line, say
from patmine.cli.output import File, OutputFile, destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.contrast.groups import Groups, check_contrast, read_groups
from patmine.core.errors import OptionError, counted
from patmine.core.options import whole_number
from patmine.core.text import printable, text_table
from patmine.data.cuts import METHODS
from patmine.data.table import Table
from patmine.io.table import read_table

_CLASSIFIERS = {
    "patterns": "PatternClassifier",
    "pbc4cip": "PBC4cip",
    "caep": "CAEP",
    "caecp": "CAECP",
    "jep": "JEPClassifier",
    "deeps": "DeEPs",
    "bcep": "BCEP",
    "cba": "CBA",
    "code-table": "CodeTableClassifier",
    "fuzzy": "FuzzyPatternClassifier",
}


def chosen_model(
    *,
    classifier: Literal[
        "patterns", "pbc4cip", "caep", "caecp", "jep", "deeps", "bcep", "cba", "code-table", "fuzzy"
    ] = "patterns",
    max_patterns: int | None = None,
    miner: str | None = None,
    trees: int | None = None,
    min_support: float | None = None,
    min_growth: float | None = None,
    max_size: int | None = None,
    class_weight: Literal["balanced"] | None = None,
    threads: int | None = None,
) -> Any:
    """Make a classifier.

    Parameters
    ----------
    classifier
        "patterns" is a short list with weights. The others are published classifiers.
    max_patterns
        The most patterns in that list. By default 30.
    miner
        The `algorithm=` of 'patmine contrast' that finds the patterns.
    trees
        The size of pbc4cip's forest. By default 100.
    min_support
        The least share of a class's rows that hold a pattern.
    min_growth
        The least ratio of a pattern's support in its class to that in the other rows.
    max_size
        The most conditions in a pattern.
    class_weight
        Make a rare class count as much as a common one.
    threads
        The number of threads. By default one for each core.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    model = getattr(estimators, _CLASSIFIERS[given.pop("classifier")])()
    for name in sorted(given.keys() - model.get_params().keys()):
        raise OptionError(f"`classifier={classifier}` takes no `{name}=`.")
    return model.set_params(**given)


@with_options_of(model=chosen_model, table=read_table)
def classify(
    file: File,
    /,
    *,
    target: str,
    folds: int = 5,
    seed: int = 0,
    rows: int = 10,
    output: OutputFile = None,
    model: Keywords,
    table: Keywords,
) -> None:
    """Cross-validate a classifier, and print its scores and its patterns.

    Parameters
    ----------
    target
        The column of classes.
    folds
        The parts that the rows are dealt into. Each is held back in turn.
    seed
        Decides the folds, and all else that is left to chance.
    rows
        The patterns to show for each class. A list of rules or with weights is shown whole.
    output
        A file for the patterns too, or for a report of them as .html.
    """
    from patmine.classify.validation import cross_validated

    destination(output=output).apart_from(file)
    chosen, shown = chosen_model(**model), whole_number("rows", rows, 0)
    shared: dict[str, Any] = {"seed": whole_number("seed", seed, 0)}
    shared |= {"cuts": table["cuts"]} if table.get("cuts") in METHODS else {}
    chosen.set_params(**{n: value for n, value in shared.items() if n in chosen.get_params()})
    groups = _labelled(read_table(file, **table), target)
    width = shutil.get_terminal_size((120, 0))[0]
    scores = text_table(cross_validated(chosen, groups, folds, seed), width)
    print(f"Scores on rows that were held back, in {folds} folds\n\n{scores}\n")
    chosen.fit(groups.data, [str(groups.names[code]) for code in groups.codes])
    print(_described(chosen, shown, width))
    if output is not None:
        chosen.patterns_.save(output)


def _labelled(table: Table, target: str) -> Groups:
    """Take the classes out of the table, with any copy that would make every score perfect."""
    groups = read_groups(table, None, target, False)
    check_contrast(groups)
    kept: Any = groups.data
    language = kept.language(groups.column, groups.codes)
    say("\n".join([repr(table), *groups.notes, *language.notes]))
    aside = {groups.column, *(terms.column for terms in language.terms if terms.gives_away)}
    if not (columns := {name: own for name, own in kept.columns.items() if name not in aside}):
        raise OptionError("The table has no column besides the target.")
    return replace(groups, data=replace(kept, columns=columns))


def _described(model: Any, rows: int, width: int) -> str:
    if hasattr(model, "scorecard"):
        starts = zip(model.classes_, model.intercepts_, strict=True)
        heading = (
            f"{counted(len(model.patterns_), 'pattern')} from all rows. Each adds its weight to "
            f"its class. The classes start from {', '.join(f'{x:.4f} for {n}' for n, x in starts)}."
        )
        return f"{printable(heading)}\n\n{text_table(model.scorecard(), width, 1)}"
    if hasattr(model, "default_class_"):
        rules = model.patterns_.to_text().select("pattern", "class", "count", "confidence")
        heading = (
            f"{counted(len(rules), 'rule')} from all rows. The first that matches decides, or else "
            f"the class is {model.default_class_}."
        )
        return f"{printable(heading)}\n\n{text_table(rules, width, 1)}"
    header = model.patterns_.header()
    return f"{for_command_line(header)}{model.patterns_.show(rows).removeprefix(header)}"
