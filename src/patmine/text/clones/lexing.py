"""From source text to statements. It also runs as a script, so it imports only Pygments."""

import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Literal, Name, Operator, Punctuation, String

NAME, LITERAL = "<a name>", "<a literal>"
_SKIPPED, _SIGN, _WORD = "skipped", "sign", "word"
_IMPORT, _FUNCTION, _TEXT = "import", "function", "text"
# The first of Pygments' types that a token has decides.
_ROLES = [
    (Comment, _SKIPPED),
    (String.Doc, _SKIPPED),
    (Keyword.Constant, LITERAL),
    (Keyword.Namespace, _IMPORT),
    (Keyword, _WORD),
    (Operator.Word, _WORD),
    (Name.Function, _FUNCTION),
    (Name, NAME),
    (Literal, LITERAL),
    (Operator, _SIGN),
    (Punctuation, _SIGN),
]
_DEFINING = {"class", "def", "fn", "fun", "func", "function", "proc", "procedure", "sub"}
_OPENING = {")": "(", "]": "[", "}": "{"}
_UNFINISHED = re.compile(r"(?:[,=/%&^]|\|\||(?<!\.)\.|(?<!\+)\+|(?<!-)-)$")


class Lexed(NamedTuple):
    """Statements, and the names in them, as columns.

    Attributes
    ----------
    shapes
        The tokens, with a placeholder for each name and each literal.
    opens
        Whether a statement starts a file, a function or a class.
    names
        A member has a dot before it, and a keyword argument an equals sign after it.
    """

    files: list[int]
    shapes: list[str]
    first_lines: list[int]
    last_lines: list[int]
    opens: list[bool]
    n_names: list[int]
    names: list[str]
    name_lines: list[int]


class _Splitter:
    """Takes the tokens of one file, and writes its statements."""

    def __init__(self, out: Lexed, file: int, lexer: Any) -> None:
        self.out, self.file, self.n_before = out, file, len(out.shapes)
        family = type(lexer).__module__.rpartition(".")[2]
        self.has_blocks = family != "python"
        self.is_lisp = family == "lisp" or "Clojure" in lexer.name
        self.brackets: list[str] = []
        self.shape: list[str] = []
        self.line = self.first_line = self.last_line = 1
        self.defines = self.imports = self.names_function = self.named_function = False

    def split(self, tokens: Iterable[tuple[Any, str]]) -> None:
        for kind, text in tokens:
            if text == " ":
                continue
            role = _role_of(kind)
            if role is _SKIPPED or (role is not LITERAL and not text.strip()):
                if "\n" in text:
                    self._end_line()
            elif role is _SIGN:
                for sign in _signs(text):
                    self._add_sign(sign)
            elif role is LITERAL:
                self._add_literal()
            elif role is _WORD or role is _IMPORT:
                self.defines |= text in _DEFINING
                self.imports |= role is _IMPORT and not self.shape
                self._add(text.strip())
            elif role is not _TEXT or text[0].isalnum():
                self.names_function |= role is _FUNCTION
                self._add_name(text.strip())
            elif text.strip() != "\\":
                self._add(text.strip())
            self.line += text.count("\n")
        self._end()

    def _add(self, token: str) -> None:
        if not self.shape:
            self.first_line = self.line
        self.shape.append(token)
        self.last_line = self.line

    def _add_name(self, name: str) -> None:
        if not self.imports:
            is_member = self.shape and self.shape[-1] in (".", "->")
            self.out.names.append(f".{name}" if is_member else name)
            self.out.name_lines.append(self.line)
            self._add(NAME)

    def _add_literal(self) -> None:
        # A string comes in pieces, and two tables of constants are not copies for being as long.
        shape = self.shape
        if len(shape) > 1 and shape[-2] is LITERAL and shape[-1] in (",", ":"):
            shape.pop()
        if shape and shape[-1] is LITERAL:
            self.last_line = self.line
        else:
            self._add(LITERAL)

    def _add_sign(self, sign: str) -> None:
        is_inside = self._is_inside()
        if sign in ("(", "[", "{"):
            self.brackets.append(sign)
        elif _OPENING.get(sign) in self.brackets:
            while self.brackets.pop() != _OPENING[sign]:
                pass
        if (sign in ("{", "}") and self.has_blocks) or (sign == ";" and not is_inside):
            self._end()
            if sign == "{" and self.named_function:
                self.out.opens[-1] = True
            return
        if sign == "=" and self._is_keyword_argument():
            self.out.names[-1] += "="
        self._add(sign)

    def _is_keyword_argument(self) -> bool:
        is_named = self.shape[-2:] in (["(", NAME], [",", NAME])
        return is_named and self.brackets[-1:] == ["("] and not self.defines

    def _is_inside(self) -> bool:
        """Whether a bracket is open that holds the statement together."""
        if self.is_lisp or not self.brackets:
            return False
        return not (self.has_blocks and self.brackets[-1] == "{")

    def _end_line(self) -> None:
        if not (self._is_inside() or _UNFINISHED.search("".join(self.shape[-2:]))):
            self._end()

    def _end(self) -> None:
        if not self.shape:
            return
        out = self.out
        self.named_function = self.names_function and not self.imports
        if not self.imports:
            out.opens.append(self.defines or len(out.shapes) == self.n_before)
            out.files.append(self.file)
            out.shapes.append("\0".join(self.shape))
            out.n_names.append(self.shape.count(NAME))
            out.first_lines.append(self.first_line)
            out.last_lines.append(self.last_line)
        self.shape = []
        self.defines = self.imports = self.names_function = False


def lex(files: Iterable[tuple[int, str, str]]) -> Lexed:
    """Split files, each given as its number, its language and its text."""
    out = Lexed([], [], [], [], [], [], [], [])
    for number, language, text in files:
        lexer = get_lexer_by_name(language, stripnl=False)
        _Splitter(out, number, lexer).split(lexer.get_tokens(text))
    return out


@cache
def _role_of(kind: Any) -> str:
    return next((role for general, role in _ROLES if kind in general), _TEXT)


def _signs(text: str) -> list[str]:
    """Part the brackets and semicolons that some lexers run together with other signs."""
    return [text] if len(text) == 1 else re.findall(r"[][(){};]|[^][(){};\s]+", text)


if __name__ == "__main__":
    sys.stdout.write(json.dumps(lex(json.load(sys.stdin))))
