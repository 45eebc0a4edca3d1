"""What stands before the cursor in Python that is being typed, and so seldom parses."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from irlint_grammars.comments import STRING

_LOOK_BACK = 40
"""Lines. Few calls are longer."""
_DOTTED = r"[^\W\d]\w*(?:\.\w*)*"
_TOKEN = re.compile(
    rf"""(?P<comment>\#.*)|(?P<open>(?P<quote>["'])[\w.]*)\Z|{STRING}
    |(?P<keyword>\w+)\s*=(?!=)|(?P<name>\.?{_DOTTED})(?P<call>\()?|\S""",
    re.VERBOSE,
)


@dataclass
class OpenCall:
    callee: str
    """A dotted name; empty for any other bracket."""
    position: int = 0
    """Of the argument that is being written."""
    keyword: str = ""
    earlier: list[str] = field(default_factory=list)
    """The keywords before it."""
    tokens: int = 0
    """How many this argument has so far."""


class Cursor(NamedTuple):
    word: str = ""
    """The dotted name, or the text of the open string, that ends at the cursor."""
    in_string: bool = False
    calls: tuple[OpenCall, ...] = ()
    """The brackets around it, outermost first."""

    @property
    def argument(self) -> OpenCall | None:
        """The call in which the word starts an argument."""
        return self.calls[-1] if self.calls and self.calls[-1].tokens == 0 else None


def cursor_at(lines: list[str], index: int, column: int) -> Cursor:
    """The lines have their ends."""
    text = "".join([*lines[max(index - _LOOK_BACK, 0) : index], lines[index][:column]])
    calls: list[OpenCall] = []
    word, in_string = "", False
    for token in _TOKEN.finditer(text):
        is_last = token.end() == len(text)
        if token["comment"]:
            if is_last:
                return Cursor()
        elif is_last and token["open"]:
            word, in_string = token[0][1:], True
        elif is_last and token["name"] and not token["call"]:
            word = token[0]
        else:
            _step(calls, token)
    return Cursor(word, in_string, tuple(calls))


def name_at(line: str, column: int) -> tuple[str, int, int] | None:
    """The dotted name up to the word at a column, and where that word starts and ends."""
    for token in _TOKEN.finditer(line):
        for word in re.compile(r"\w+").finditer(line, *token.span("name")) if token["name"] else ():
            if word.start() <= column < word.end():
                return line[token.start() : word.end()], *word.span()
    return None


def _step(calls: list[OpenCall], token: re.Match[str]) -> None:
    inner = calls[-1] if calls else OpenCall("")
    if token["keyword"] and not inner.tokens:
        inner.keyword = token["keyword"]
    elif token[0] == ",":
        inner.earlier += [inner.keyword] * bool(inner.keyword)
        inner.position, inner.keyword, inner.tokens = inner.position + 1, "", 0
    elif token[0] in ")]}":
        del calls[-1:]
    else:
        inner.tokens += 1
        if token["call"] or token[0] in "([{":
            calls.append(OpenCall(token["name"] or ""))
