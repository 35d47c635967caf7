"""The library's messages, in the words of the command line."""

import re
import sys

_FUNCTIONS = {
    "`count_itemsets`": "--count",
    "`stream_itemsets`": "-o",
    "`stream_rules`": "-o",
    "`stream_sequences`": "-o",
    "`mine_sequences`": "'patmine sequences'",
    "`load`": "'patmine show'",
}


def for_command_line(message: str) -> str:
    """Rewrite Python's keywords as options.

    Examples
    --------
    >>> for_command_line('Use `min_count=`, `ignore_case=True` or `missing="absent"`.')
    'Use --min-count, --ignore-case or --missing absent.'
    """

    def option(match: re.Match[str]) -> str:
        value = re.sub(r'^"([\w-]+)"$', r"\1", match[2])
        name = "no-" * (value == "False") + match[1].replace("_", "-")
        return f"--{name}" if value in ("", "True", "False") else f"--{name} {value}"

    for function, words in _FUNCTIONS.items():
        message = message.replace(function, words)
    return re.sub(r"`([a-z_]+)=([^`]*)`", option, message)


def say(message: str) -> None:
    """Print a message on standard error."""
    print(for_command_line(message), file=sys.stderr)
