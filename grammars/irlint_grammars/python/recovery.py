"""Blanks out statements that do not parse, keeping every other position.

Python's own error names the right line, but not where the statement starts or ends. Brackets and
indentation give that. tree-sitter would not: one unclosed bracket makes it lose much of a file.
"""

from __future__ import annotations

import ast
import re

from irlint_grammars.comments import STRING_OR_COMMENT
from irlint_grammars.python.decoding import Flaw
from irlint_grammars.source import Span

WORD = re.compile(r"[^\W\d]\w*")
_CLAUSE = re.compile(r"\s*(?:elif|else|except|finally)\b")
_STATEMENT = re.compile(r"\s*(?:def|class|return|with|while|import|try|raise|assert|del|pass)\b")
_HEADER = re.compile(r"\s*(?:async|def|class|if|elif|else|for|while|with|try|except|finally)\b")
_DECORATED = re.compile(r"\s*(?:@|(?:async|def|class)\b)")
_BINDING = re.compile(
    r"^\s*(?P<targets>[^=(\n]*(?:\([\w\s,]*\)\s*)?)[-+*/%&|^<>]*=(?!=)"
    r"|\bfor\b(?P<loop>.*?)(?:\bin\b|$)|\b(?:as|def|class|type)\s+(?P<name>\w+)"
    r"|\b(?:import|del|global|nonlocal)\b(?P<listed>.*)|(?P<walrus>\w+)\s*:=",
    re.MULTILINE,
)
_MISSING_BLOCK = re.compile(r"expected an indented block .* on line (\d+)")
_LINE_NUMBER = re.compile(r" \(detected at line \d+\)| on line \d+")
"""Left out of a cause: it would be wrong in a notebook, and change as lines are added above."""


class Damaged(ast.stmt):
    """Stands where a statement that does not parse was left out."""

    bound: frozenset[str]
    """The names that it may bind."""
    mentioned: frozenset[str]


class Repair:
    def __init__(self, lines: list[str]) -> None:
        self.lines = list(lines)
        self._code = _without_strings(lines)
        self._left_out: dict[int, str] = {}
        """The code that each placeholder stands for, by its index."""
        self._flaws: dict[int, Flaw] = {}
        """The first error in that code. Later ones may come from the repair itself."""

    @property
    def flaws(self) -> tuple[Flaw, ...]:
        return tuple(sorted(self._flaws.values()))

    def leave_out(self, error: SyntaxError) -> None:
        """Replaces the statement that an error is in with `pass`."""
        header = _MISSING_BLOCK.search(error.msg)
        line = int(header[1]) if header else error.lineno or 1
        index = self._previous(min(line, len(self.lines)))
        if "expected 'except'" in error.msg:
            index = self._enclosing_try(index)
        start = self._start(index)
        before = self._start(self._previous(start))
        if self._code[before].lstrip().startswith("@") and not _DECORATED.match(self._code[start]):
            start = index = before
        if start in self._left_out and self.lines[start].strip() == "pass":
            self._widen(start)
            return
        end = max(self._end(start), index + 1)
        if isinstance(error, IndentationError) and not header:
            indent = self.lines[self._previous(start)][: self._indent(self._previous(start))]
        else:
            indent = self.lines[start][: self._indent(start)]
        self._replace(start, end, indent, self._flaw(error))

    def mark(self, module: ast.Module) -> tuple[Damaged, ...]:
        """Turns the placeholders into nodes that say which names they touch."""
        marked = []
        for node in ast.walk(module):
            for field in ("body", "orelse", "finalbody"):
                block = getattr(node, field, None)
                for position, statement in enumerate(block if isinstance(block, list) else ()):
                    if isinstance(statement, ast.Pass) and statement.lineno - 1 in self._left_out:
                        damaged = _damaged(self._left_out[statement.lineno - 1])
                        getattr(node, field)[position] = ast.copy_location(damaged, statement)
                        marked.append(damaged)
        return tuple(marked)

    def _flaw(self, error: SyntaxError) -> Flaw:
        line = min(error.lineno or 1, len(self.lines))
        length = len(self.lines[line - 1])
        column = min(max((error.offset or 1) - 1, 0), length)
        end = (error.end_offset or 0) - 1 if error.end_lineno == line else length
        span = Span(line, column, line, min(max(end, column + 1), length))
        return Flaw(span, _LINE_NUMBER.sub("", error.msg))

    def _replace(self, start: int, end: int, indent: str, *new: Flaw) -> None:
        earlier = [self._flaws.pop(i) for i in range(start, end) if i in self._flaws]
        self._flaws[start] = (*earlier, *new)[0]
        pieces = (self._left_out.pop(i, self._code[i]) for i in range(start, end))
        self._left_out[start] = "\n".join(pieces)
        self.lines[start:end] = self._code[start:end] = [f"{indent}pass", *[""] * (end - start - 1)]

    def _widen(self, index: int) -> None:
        """A placeholder that does not parse either takes the statement before it along."""
        start = self._start(self._previous(index))
        indent = self.lines[start][: self._indent(start)] if start < index else ""
        self._replace(start, max(self._end(start), index + 1), indent)

    def _start(self, index: int) -> int:
        """The first line of the statement around a line."""
        start, depth, continued = 0, 0, False
        for number, code in enumerate(self._code[: index + 1]):
            if code.strip():
                if not (continued or depth > 0) or self._breaks_out(number, start):
                    start, depth = number, 0
                depth += _depth(code)
            continued = code.endswith("\\")
        return start

    def _end(self, start: int) -> int:
        """The line after the statement, with its block and its further clauses."""
        depth, end = _depth(self._code[start]), start + 1
        own = self._code[start]
        compound = _HEADER.match(own) or own.rstrip().endswith(":")
        for number in range(start + 1, len(self._code)):
            code = self._code[number]
            if not code.strip():
                continue
            inside = self._indent(number) > self._indent(start)
            clause = (
                compound and self._indent(number) == self._indent(start) and _CLAUSE.match(code)
            )
            continued = self._code[number - 1].endswith("\\")
            if not (inside or clause or continued or (depth > 0 and code.lstrip()[0] in ")]}")):
                break
            depth, end = depth + _depth(code), number + 1
        return end

    def _breaks_out(self, index: int, start: int) -> bool:
        """Whether a line starts a statement although a bracket before it is still open."""
        code = self._code[index]
        if _STATEMENT.match(code):
            return True
        return self._indent(index) <= self._indent(start) and code.lstrip()[0] not in ")]}"

    def _enclosing_try(self, index: int) -> int:
        earlier = (i for i in range(index, -1, -1) if self._code[i].strip().startswith("try"))
        return next(earlier, index)

    def _previous(self, index: int) -> int:
        """The last line with code before this one."""
        return next((i for i in range(index - 1, -1, -1) if self._code[i].strip()), 0)

    def _indent(self, index: int) -> int:
        return len(self._code[index]) - len(self._code[index].lstrip())


def _without_strings(lines: list[str]) -> list[str]:
    """The lines with comments dropped and strings emptied, so that only real brackets count."""

    def emptied(match: re.Match[str]) -> str:
        return "" if match["comment"] else '""' + '\\\n""' * match[0].count("\n")

    return STRING_OR_COMMENT.sub(emptied, "\n".join(lines)).split("\n")


def _depth(code: str) -> int:
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def _damaged(code: str) -> Damaged:
    damaged = Damaged()
    damaged.mentioned = frozenset(WORD.findall(code))
    if definition := re.match(r"\s*(?:async\s+)?(?:def|class)\s+\w*", code):
        code = definition[0]
    # In `x[i] = ` and `x: T.Tensor = `, only `x` changes.
    pieces = (piece for found in _BINDING.findall(code) for piece in found)
    targets = (re.sub(r"\[.*\]|:.*|\.\w+", " ", piece) for piece in pieces)
    damaged.bound = frozenset(WORD.findall(" ".join(targets)))
    return damaged


def statement_start(lines: list[str], index: int) -> int:
    """The first line of the statement that a line is part of, or would be if it had code."""
    return Repair([*lines[:index], f"{lines[index]}_"])._start(index)
