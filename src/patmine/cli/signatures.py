"""Commands that take their options, and their help, from the functions that they call."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter, Token
from docstring_parser import DocstringStyle, parse

from patmine.cli.messages import for_command_line

Keywords = dict[str, Any]
Number = TypeVar("Number")


def _number_or_any(_: Any, tokens: list[Token]) -> int | None:
    return _number_or_none(int, tokens[0].value, "a whole number")


def _share_or_none(_: Any, tokens: list[Token]) -> float | None:
    return _number_or_none(float, tokens[0].value, "a share such as 0.05")


def _number_or_none(number: Callable[[str], Number], text: str, wanted: str) -> Number | None:
    try:
        return None if text.lower() in ("any", "all", "none") else number(text)
    except ValueError:
        raise ValueError(f"give {wanted}, or None, not {text!r}.") from None


_MAY_BE_NEGATIVE = Parameter(allow_leading_hyphen=True)
_FLAG: Any = Annotated[bool, Parameter(negative=())]
# A command line has only text, so these take simpler types than in Python.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["item", "label", "quantity", "sheet", "max_memory"], str | None),
    **dict.fromkeys(["basket", "must_contain", "only", "exclude"], list[str] | None),
    **dict.fromkeys(["antecedent", "consequent"], list[str] | None),
    **dict.fromkeys(["id", "ignore", "categories"], list[str] | None),
    "missing_values": Annotated[list[str] | None, _MAY_BE_NEGATIVE],
    **dict.fromkeys(["cuts", "items", "domains", "person"], str | None),
    **dict.fromkeys(["quasi_identifiers", "sensitive", "keep", "columns"], list[str] | None),
    "parties": list[str],
    **dict.fromkeys(["sequence", "before", "starts_with", "ends_with"], list[str] | None),
    **dict.fromkeys(["time", "event", "gaps", "delays"], str | None),
    **dict.fromkeys(["idle_gap", "min_delay", "max_delay", "window", "max_period"], str | None),
    "collapse_repeats": _FLAG,
    **dict.fromkeys(["graph", "edge_label", "vertices", "vertex"], str | None),
    **dict.fromkeys(["ends", "marked"], list[str] | None),
    **dict.fromkeys(["directed", "named"], _FLAG),
    **dict.fromkeys(["x", "y", "lon", "lat", "geometry", "feature", "object"], str | None),
    **dict.fromkeys(["category", "reference", "regions", "every", "longest_gap"], str | None),
    **dict.fromkeys(["distance", "cell", "spread", "bandwidth"], str | None),
    **dict.fromkeys(["min_item_counts", "duration", "weights", "ranges"], str | None),
    **dict.fromkeys(["taxonomy", "beliefs", "min_supports", "min_counts"], str | None),
    **dict.fromkeys(
        ["top", "max_size", "max_consequent"],
        Annotated[Any, Parameter(converter=_number_or_any, n_tokens=1, show_default=False)],
    ),
    "alpha": Annotated[Any, Parameter(converter=_share_or_none, n_tokens=1, show_default=False)],
    **dict.fromkeys(["stop_words", "tokenizer"], str | None),
    "text": list[str] | None,
    "keep_case": _FLAG,
    "diverse": bool | None,
    **dict.fromkeys(["price", "weight", "target", "attributes", "context"], str | None),
    **dict.fromkeys(["where", "by", "prefer", "positive"], Annotated[str | None, _MAY_BE_NEGATIVE]),
    "skyline": Annotated[list[str] | None, _MAY_BE_NEGATIVE],
    **dict.fromkeys(
        ["ignore_case", "with_ties", "explain", "negations", "frequent_parents", "with_border"],
        _FLAG,
    ),
}
_SEVERAL = {one | Sequence[one] | None: list[one] | None for one in (str, int, float)}  # type: ignore[valid-type]


def with_options_of(
    **functions: Callable[..., Any],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the keywords of other functions, each set under a heading in its help.

    The command has a parameter for each heading, which receives that function's keywords. A
    keyword that several functions have goes to the first.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        parameters = [
            p for p in inspect.signature(command).parameters.values() if p.name not in functions
        ]
        headings: dict[str, str] = {}
        for order, (heading, function) in enumerate(functions.items()):
            group = Group(heading.capitalize(), sort_key=order)
            for option in _options(function, group):
                if option.name not in headings:
                    parameters.append(option)
                    headings[option.name] = heading

        def dispatch(*arguments: Any, **keywords: Any) -> None:
            dealt: Keywords = {heading: {} for heading in functions}
            for name, value in keywords.items():
                (dealt[headings[name]] if name in headings else dealt)[name] = value
            command(*arguments, **dealt)

        dispatch.__doc__, dispatch.__name__ = command.__doc__, command.__name__
        dispatch.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        dispatch.__annotations__ = {p.name: p.annotation for p in parameters}
        return dispatch

    return decorate


def _options(function: Callable[..., Any], group: Group) -> list[inspect.Parameter]:
    docstring = parse(inspect.getdoc(function) or "", DocstringStyle.NUMPYDOC)
    helps = {
        entry.arg_name: " ".join((entry.description or "").split()) for entry in docstring.params
    }
    options = []
    for keyword in inspect.signature(function, eval_str=True).parameters.values():
        if keyword.kind is keyword.KEYWORD_ONLY:
            kind = _TYPES.get(keyword.name) or _SEVERAL.get(keyword.annotation, keyword.annotation)
            repeat = " Repeat it for several." if kind in _SEVERAL.values() else ""
            about = Parameter(help=for_command_line(helps[keyword.name]) + repeat, group=group)
            default = None if kind == bool | None else keyword.default
            # Cyclopts checks defaults against their types once anything has imported Pydantic.
            default = bool(default) if kind == _FLAG else default
            options.append(keyword.replace(annotation=Annotated[kind, about], default=default))
    return options
