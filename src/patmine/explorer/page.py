"""The parts of the page. Users' names are only ever given to them as text."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dash import dcc, html

from patmine.contrast.findings import Findings
from patmine.core.errors import OptionError, counted
from patmine.core.text import printable
from patmine.explorer.source import Source
from patmine.explorer.visit import CANDIDATES, FORMATS, Visit
from patmine.measures.parser import measures_for
from patmine.measures.table import MEASURES
from patmine.patterns.base import Patterns
from patmine.viz import words
from patmine.viz.chart import CONFIG
from patmine.viz.sentences import sentences_of

# A slider has these places. Its first leaves the choice to the miner.
SCALES: dict[str, list[Any]] = {
    "min_support": [None, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005],
    "min_confidence": [None, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0],
    "max_size": [None, 1, 2, 3, 4, 5, 6, 8, 10],
    "top": [None, 10, 20, 50, 100, 200, 500, 1000],
}
KNOBS = {
    "target": "Target column",
    "kind": "Kind",
    "min_support": "Least support",
    "min_confidence": "Least confidence",
    "max_size": "Most items in a pattern",
    "top": "Keep the best",
    "must_contain": "Only patterns with",
}
PAGE = 12
_CONFIG: Any = CONFIG | {"responsive": False}  # a figure has its own height
_ROWS = 10
_CELLS = 40
_LONGEST_CELL = 300
_MOST_MEASURES = 5
# Those that cost no pass over the data.
_MORE_MEASURES = ("leverage", "conviction", "odds_ratio", "tpr", "fpr", "lift", "size")


def layout(source: Source, key: str) -> Any:
    """Return a new page, whose state is held under `key`."""
    tasks = [{"label": task.label, "value": name} for name, task in source.tasks.items()]
    first = next(iter(source.tasks.values()))
    controls = {
        "target": _choice("target", source.targets, next(iter(source.targets), None)),
        "kind": dcc.Dropdown(
            id="kind", options=[*first.kinds], placeholder="auto", searchable=False
        ),
        **{name: _slider(name) for name in SCALES},
        "must_contain": dcc.Dropdown(id="must_contain", multi=True, placeholder="any item"),
    }
    about = (
        "A saved result" if isinstance(source.data, Patterns) else repr(source.data).split("\n")[0]
    )
    side = [
        html.H1(printable(Path(source.file).name)),
        html.P(about, className="note"),
        _labelled("Task", _choice("task", tasks, first.command), "task"),
        *(_labelled(KNOBS[name], control, name) for name, control in controls.items()),
        _labelled("Export as", _choice("format", FORMATS, FORMATS[0]), "format"),
        html.Button("Export", id="export"),
        html.P("This command gives the same file:", className="note"),
        html.Code(id="command"),
    ]
    progress = [
        html.Progress(id="bar", max="1"),
        html.Span(id="so-far"),
        _button("Cancel", "cancel"),
    ]
    main = [
        html.Section([html.Div(id="status"), html.Div(progress, id="progress", hidden=True)]),
        html.Section(id="detail", hidden=True),
        html.Section(id="list", hidden=True),
        html.Section(
            [
                dcc.RadioItems(id="view", inline=True),
                dcc.Graph(id="plot", config=_CONFIG),
            ],
            id="plots",
            hidden=True,
        ),
    ]
    hidden = [
        dcc.Store(id="key", data=key),
        dcc.Store(id="action"),
        dcc.Store(id="drawn"),
        dcc.Download(id="download"),
        dcc.Interval(id="poll", interval=300, disabled=True),
    ]
    return html.Div([html.Aside(side), html.Main(main), *hidden], className="explorer")


def _choice(name: str, options: Iterable[Any], value: Any) -> Any:
    options = [*options]
    return dcc.Dropdown(options, value, id=name, clearable=False, searchable=len(options) > 8)


def _slider(name: str) -> Any:
    scale = SCALES[name]
    marks = {place: setting(name, place) if place % 3 == 0 else "" for place in range(len(scale))}
    return dcc.Slider(0, len(scale) - 1, 1, marks, 0, id=name, allow_direct_input=False)


def setting(name: str, place: int) -> str:
    """Say what a place of a slider stands for."""
    value = SCALES[name][place]
    return (
        "auto" if value is None else f"{100 * value:g}%" if isinstance(value, float) else str(value)
    )


def _labelled(label: str, control: Any, name: str) -> Any:
    head = html.Label([label, " ", html.B(id=f"{name}-value")], htmlFor=name)
    return html.Div([head, control], id=f"{name}-knob", className="knob")


def _button(text: str, action: str, name: str = "", **more: Any) -> Any:
    """Make a button that `actions.js` reports, which is quicker than a callback for each."""
    data: dict[str, Any] = {"data-action": action, "data-name": name}
    return html.Button(text, **data, **more)


def paragraphs(text: str) -> list[Any]:
    """Return a header or a message."""
    return [html.P(line, className="note" * bool(i)) for i, line in enumerate(text.split("\n"))]


def listing(visit: Visit, candidates: Patterns) -> list[Any]:
    """Return one page of the patterns, with the buttons that open and mark them."""
    places = visit.order[visit.first : visit.first + PAGE]
    shown = candidates[places]
    measures = [*shown.measures][:_MOST_MEASURES]
    if isinstance(shown, Findings) and "confidence" in shown.measures:
        measures = ["count", "confidence", "base_rate", shown.about.ranking[0], "p_adjusted"]
    columns = {name: shown.column(name).tolist() for name in measures if name in shown.measures}
    rows = []
    for row, name in enumerate(visit.names[place] for place in places):
        marks = [
            _button(text, action, name, className="on" * (visit.marks.get(name) is is_liked))
            for text, action, is_liked in [("Yes", "like", True), ("No", "dislike", False)]
        ]
        figures = (
            html.Td(words.figure(n, own[row]), className="number") for n, own in columns.items()
        )
        link = _button(printable(name), "open", name, className="link")
        rows.append(html.Tr([html.Td(link), *figures, html.Td(marks, className="number")]))
    heads = [html.Th(name) for name in ("pattern", *map(words.spoken, columns), "interesting?")]
    last, is_cut = visit.first + len(places), len(candidates) == CANDIDATES
    foot = [
        f"{visit.first + 1:,} to {last:,} of {'the best ' * is_cut}{len(candidates):,}",
        ", ranked by your marks. " if visit.is_taught else ". Mark some to get better ones. ",
        _button("Back", "back", disabled=not visit.first),
        _button("Next", "next", disabled=last == len(candidates)),
        _button("Forget the marks", "forget", hidden=not visit.marks),
    ]
    return [
        html.Table([html.Thead(html.Tr(heads)), html.Tbody(rows)]),
        html.P(foot, className="note"),
    ]


def detail(source: Source, name: str, pattern: Patterns) -> list[Any]:
    """Return one pattern's sentence, its measures with their meanings, and its first rows."""
    known, sentence = measures_for(pattern.fact_names), sentences_of(pattern)[0]
    for measure in filter(known.__contains__, _MORE_MEASURES):
        with suppress(OptionError):
            pattern = pattern.with_measures(measure)
    measures = [
        html.Span([f"{words.spoken(n)} ", html.B(words.figure(n, own.item()))], title=meaning)
        for n, own in pattern.numbers().items()
        for meaning in [MEASURES[n].meaning if n in MEASURES else ""]
    ]
    parts = [
        _button("Close", "close", className="right"),
        html.H2(printable(name)),
        html.P(sentence),
    ]
    parts.append(html.P(measures, className="measures"))
    try:
        frame, total = source.rows(pattern, _ROWS)
    except OptionError as error:
        return [*parts, html.P(str(error), className="note")]
    frame = frame[:, :_CELLS]
    head = html.Thead(html.Tr([html.Th(printable(column)) for column in frame.columns]))
    rows = [html.Tr([html.Td(_cell(value)) for value in row]) for row in frame.iter_rows()]
    extent = f"The first {len(frame)} of {counted(total, pattern.about.row_noun)} that it matches:"
    table = html.Div(html.Table([head, html.Tbody(rows)]), className="wide")
    return [*parts, html.P(extent, className="note"), table]


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        parts = [*value.values()] if isinstance(value, dict) else value[:_LONGEST_CELL]
        value = (" → " if parts and isinstance(parts[0], list) else ", ").join(map(_cell, parts))
    text = "" if value is None else printable(str(value))
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
