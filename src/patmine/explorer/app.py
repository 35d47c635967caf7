"""The Dash application: what the page does when it is used."""

import uuid
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, no_update, set_props

from patmine.core.errors import PatmineError
from patmine.explorer import page
from patmine.explorer.source import Keywords, Source
from patmine.explorer.visit import Visit
from patmine.viz.report import asset
from patmine.viz.views import blank, chart_of

_OPEN_PAGES = 8
_PATIENCE = 0.4  # seconds before a search is shown as one that takes a while
_OFFERED = 200
_POOL = 200  # the patterns to choose from, once some are marked
_SETTINGS = ("task", *page.KNOBS)
_ACTIONS: dict[str, Callable[[Visit, str], None]] = {
    "like": lambda visit, name: visit.mark(name, True),
    "dislike": lambda visit, name: visit.mark(name, False),
    "forget": lambda visit, _: visit.forget(),
    "cancel": lambda visit, _: visit.cancel(),
    "open": lambda visit, name: setattr(visit, "opened", name),
    "close": lambda visit, _: setattr(visit, "opened", None),
    "next": lambda visit, _: visit.turn(page.PAGE),
    "back": lambda visit, _: visit.turn(-page.PAGE),
}


def app_for(source: Source, prefix: str, reword: Callable[[str], str]) -> Dash:
    """Build the application, with all its addresses under `prefix`. Messages pass `reword`."""
    assets = str(Path(__file__).with_name("assets"))
    app = Dash(
        __name__, assets_folder=assets, url_base_pathname=prefix, title="patmine", update_title=""
    )
    app.index_string = app.index_string.replace(
        "{%css%}", f"<style>{asset('page.css')}</style>{{%css%}}"
    )
    app.layout = lambda: page.layout(source, uuid.uuid4().hex)
    visit_of = lru_cache(_OPEN_PAGES)(lambda key: Visit(source))
    key = State("key", "data")

    @app.callback(
        Output("drawn", "data"),
        inputs={
            "settings": {name: Input(name, "value") for name in _SETTINGS},
            "action": Input("action", "data"),
            "format": Input("format", "value"),
            "_": Input("poll", "n_intervals"),
            "key": key,
        },
    )
    def answer(settings: Keywords, action: Any, format: str, _: int, key: str) -> Any:
        visit, changed = visit_of(key), {name.split(".")[0] for name in ctx.triggered_prop_ids}
        if changed & {"task", "target"}:
            settings |= {"must_contain": [], "kind": None}
            for name in ("must_contain", "kind"):
                set_props(name, {"value": settings[name]})
        with visit.lock:
            if "action" in changed and action["action"] in ("like", "dislike") and visit.is_short:
                settings["top"] = page.SCALES["top"].index(_POOL)
                set_props("top", {"value": settings["top"]})
            # A poll that was overtaken would bring older settings back.
            if changed != {"poll"} or visit.search is None:
                visit.ask(settings | {n: page.SCALES[n][settings[n] or 0] for n in page.SCALES})
            if "action" in changed:
                _ACTIONS[action["action"]](visit, action["name"])
            has_ended = visit.settle(_PATIENCE * ("poll" not in changed))
            _show_knobs(visit, settings, format)
            _show_progress(visit, has_ended)
            _show_result(visit, has_ended, reword)
            is_same = "action" in changed and action["action"] in ("open", "close", "next", "back")
            return no_update if is_same or not has_ended else uuid.uuid4().hex

    @app.callback(
        Output("plot", "figure"),
        Input("drawn", "data"),
        Input("view", "value"),
        key,
        prevent_initial_call=True,
    )
    def draw(_: str, view: str | None, key: str) -> Any:
        with (visit := visit_of(key)).lock:
            found = visit.ranked()
        set_props("plots", {"hidden": not found})
        if not found:
            return no_update
        view = view if view in found.views else None
        set_props("view", {"options": [*found.views]} | ({} if view else {"value": found.views[0]}))
        try:
            return chart_of(found, view).spec()
        except PatmineError as error:
            return blank("Nothing to draw", reword(str(error))).spec()

    @app.callback(
        Output("must_contain", "options"),
        Input("must_contain", "search_value"),
        Input("drawn", "data"),
        State("must_contain", "value"),
        key,
    )
    def offer(typed: str | None, _: str, chosen: list[Any] | None, key: str) -> list[Any]:
        wanted = (typed or "").casefold()
        matching = (item for item in visit_of(key).items if wanted in str(item).casefold())
        items = dict.fromkeys([*(chosen or ()), *islice(matching, _OFFERED)])
        return [{"label": str(item), "value": item} for item in items]

    @app.callback(
        Output("download", "data"),
        Input("export", "n_clicks"),
        State("format", "value"),
        key,
        prevent_initial_call=True,
    )
    def export(_: int, format: str, key: str) -> Any:
        with (visit := visit_of(key)).lock:
            try:
                return dcc.send_bytes(visit.exported(format), "patterns.zip")  # type: ignore[attr-defined, no-untyped-call]
            except PatmineError as error:
                set_props("status", {"children": page.paragraphs(reword(str(error)))})
                return no_update

    return app


def _show_knobs(visit: Visit, settings: Keywords, format: str) -> None:
    task = visit.task
    for name in page.KNOBS:
        set_props(f"{name}-knob", {"hidden": name not in task.knobs + ("kind",) * bool(task.kinds)})
    for name in page.SCALES:
        set_props(f"{name}-value", {"children": page.setting(name, settings[name] or 0)})
    set_props("kind", {"options": [*task.kinds]})
    set_props("command", {"children": visit.command(format)})


def _show_progress(visit: Visit, has_ended: bool) -> None:
    assert visit.search
    set_props("poll", {"disabled": has_ended})
    set_props("progress", {"hidden": has_ended})
    if not has_ended:
        share, so_far = visit.search.share, visit.search.n_found
        set_props("bar", {"value": str(share) if share else None})
        set_props("so-far", {"children": f"{so_far:,} patterns so far" * bool(so_far)})
        set_props("plots", {"hidden": True})


def _show_result(visit: Visit, has_ended: bool, reword: Callable[[str], str]) -> None:
    assert visit.search
    found, candidates = visit.found if has_ended else None, visit.candidates
    status = (
        "Searching." if not has_ended else visit.search.message if found is None else found.header()
    )
    set_props("status", {"children": page.paragraphs(reword(status))})
    set_props("export", {"disabled": found is None})
    listed = page.listing(visit, candidates) if candidates else []
    set_props("list", {"children": listed, "hidden": not listed})
    opened = []
    if candidates and visit.opened in visit.names:
        opened = page.detail(
            visit.source, visit.opened, candidates[[visit.names.index(visit.opened)]]
        )
    set_props("detail", {"children": opened, "hidden": not opened})
