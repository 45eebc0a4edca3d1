"""Turns a cell of IPython's into the Python that it runs.

A magic that runs Python leaves that code in place. Any other becomes `pass`, and the variables that
it sets are given the result of a call that nothing defines, which makes them unknown.
"""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from irlint_grammars.comments import STRING_OR_COMMENT
from irlint_grammars.python.recovery import WORD
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source

_UNKNOWN = "get_ipython()"
_ARGUMENT = r"""(?:"[^"]*"|'[^']*'|\S+)"""


def _options(flags: str = "", valued: str = "") -> re.Pattern[str]:
    """The options before a magic's code. Those in `valued` take an argument."""
    with_value = rf"-[{flags}-]*(?:{valued})[\s=]*{_ARGUMENT}|" if valued else ""
    return re.compile(rf"\s*(?:(?:{with_value}--[\w-]+|-[{flags}-]+)(?:\s+|$))*")


_RUN_PYTHON = {
    "time": _options(),
    "timeit": _options("tcqo", "[nrpv]"),
    "prun": _options("rq", "[lsTD]"),
    "debug": _options(valued="breakpoint|b"),
    "lprun": _options("rsz", "[fmDTu]"),
    "mprun": _options("rc", "[fT]"),
    "memit": _options("coq", "[rti]"),
    "snakeviz": _options("tq", "f"),
    "pyinstrument": _options(),
}
"""IPython's own, and those of line_profiler, memory_profiler, SnakeViz and pyinstrument."""
_IN_A_FUNCTION = "timeit"
"""What its code assigns to is local to it."""
_SET_NAMES = {
    "capture": re.compile(r"(?<!\S)(\w+)"),
    "sc": re.compile(r"^[\s\w-]*?(\w+)\s*="),
    "store": re.compile(r"(?<!\S)(\w+)"),
    "timeit": re.compile(r"(?<!\S)-v\s*(\w+)"),
    "xdel": re.compile(r"(?<!\S)(\w+)"),
}
_SET_BY_SCRIPT = re.compile(r"--(?:out|err|proc)[\s=]+(\w+)")
_SET_ANYTHING = ("run", "reset", "reset_selective", "edit", "paste", "cpaste", "rerun")
_SCRIPT = re.compile(r"""(?<!\S)["']?(?:\./)?((?:[^\W\d]\w*/)*[^\W\d]\w*)\.py["']?(?!\S)""")

_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)|In \[\d+\]: |\s*\.{3,}: ?")
_CELL_MAGIC = re.compile(r"%%(?P<name>[^\s?]*)(?![^\s])")
_ESCAPE = re.compile(
    r"""(?P<indent>\s*)
    (?:(?P<targets>(?:[\w\s,.*:]|\([\w\s,]*\)|\[[^]]*\])+=\s*)(?=%\w|!))?
    (?:%(?P<name>\S*)|[!?,;/]|[\w.*\[\]-]+\?\??\s*$)""",
    re.VERBOSE,
)
_AUTOMAGIC = re.compile(r"(?P<name>[^\W\d]\w*)\s+(?![-+*/%@&|^<>:]*=|[,(\s])")
_TOKEN = re.compile(rf"{STRING_OR_COMMENT.pattern}|\\\n|[][(){{}}\n]", STRING_OR_COMMENT.flags)


class Line(NamedTuple):
    text: str
    offsets: Sequence[int]
    """Where each character, and then the line's end, stands in the notebook's text."""
    verbatim: bool = True

    def without(self, start: int, end: int) -> Line:
        offsets = [*self.offsets[:start], *self.offsets[end:]]
        return Line(self.text[:start] + self.text[end:], offsets, self.verbatim and start == end)

    def stand_in(self, text: str) -> Line:
        """Other code at this line's place and indentation."""
        indent = self.text[: len(self.text) - len(self.text.lstrip())]
        return Line(indent + text, self.offsets[:1], verbatim=False)


class Session:
    """The cells so far, as Python."""

    def __init__(self) -> None:
        self.lines: list[Line] = []

    def run_cell(self, cell: Sequence[Line]) -> None:
        cell = _tidied(cell)
        if not cell:
            return
        first = cell[0]
        if magic := _CELL_MAGIC.match(first.text):
            self._cell_magic(magic["name"], first.without(0, magic.end()), cell[1:])
        elif not any(line.text.strip() for line in cell[1:]) and (magic := _automagic(first)):
            self._line_magic(magic["name"], first.without(0, magic.end()), 0)
        else:
            self._statements(cell)

    def _cell_magic(self, name: str, arguments: Line, body: Sequence[Line]) -> None:
        start = len(self.lines)
        header = arguments._replace(text="")
        if name in _RUN_PYTHON:
            self._statements([_code_of(name, arguments, 0)])
        if name in _RUN_PYTHON or name == "capture":
            self.run_cell(body)
        if name == _IN_A_FUNCTION:
            self._keep_local(start, header)
        self._forget(_SET_NAMES.get(name, _SET_BY_SCRIPT).findall(arguments.text), header)

    def _statements(self, cell: Sequence[Line]) -> None:
        text = "\n".join(line.text for line in cell)
        index = offset = 0
        while index < len(cell):
            if escape := _ESCAPE.match(cell[index].text):
                count = 1 + len(list(takewhile(_is_continued, cell[index:-1])))
                self._escaped(escape, _joined(cell[index : index + count]))
            else:
                count = _logical_length(text, offset)
                self.lines += cell[index : index + count]
            offset += sum(len(line.text) + 1 for line in cell[index : index + count])
            index += count

    def _escaped(self, escape: re.Match[str], line: Line) -> None:
        """A line magic, a shell command, a request for help or a call without brackets."""
        name, indent = escape["name"] or "", escape.end("indent")
        if not escape["targets"]:
            self._line_magic(name, line.without(indent, escape.end()), indent)
            return
        assigned = escape.end("targets")
        code = _code_of(name, line.without(assigned, escape.end()), assigned)
        if name == "time" and _parses(code.text.strip()):
            self.lines.append(code)
        else:
            self._line_magic(name, line.without(indent, escape.end()), indent)
            self.lines.append(line.stand_in(f"{escape['targets']}{_UNKNOWN}"))

    def _line_magic(self, name: str, line: Line, indent: int) -> None:
        """`line` holds the indentation and then the magic's arguments."""
        start, arguments = len(self.lines), line.text[indent:]
        place = line._replace(text=line.text[:indent])
        self.lines.append(place.stand_in("pass"))
        if name in _RUN_PYTHON:
            self._statements([_code_of(name, line, indent)])
        if name == _IN_A_FUNCTION:
            self._keep_local(start, place)
        if name == "store" and "-r" not in arguments.split():
            return
        if name in _SET_ANYTHING or (name == "store" and arguments.split() == ["-r"]):
            self._forget(_variables(self.lines), place)
        elif name in _SET_NAMES:
            self._forget(_SET_NAMES[name].findall(arguments), place)
        if name == "run" and (script := _SCRIPT.search(arguments)):
            module = script[1].replace("/", ".")
            if not any(map(keyword.iskeyword, module.split("."))):
                self.lines.append(place.stand_in(f"from {module} import *"))

    def _forget(self, names: Iterable[str], place: Line) -> None:
        valid = (name for name in names if WORD.fullmatch(name) and not keyword.iskeyword(name))
        self.lines += [place.stand_in(f"{name} = {_UNKNOWN}") for name in valid]

    def _keep_local(self, start: int, place: Line) -> None:
        """Puts back the variables that the lines from `start` on assign to."""
        names = _variables([line.without(0, len(place.text)) for line in self.lines[start:]])
        self.lines[start:start] = [place.stand_in(f"_outer_{name} = {name}") for name in names]
        self.lines += [place.stand_in(f"{name} = _outer_{name}") for name in names]


def _tidied(cell: Sequence[Line]) -> Sequence[Line]:
    """Without the leading blank lines, indentation and prompts that pasted code has."""
    first = next((index for index, line in enumerate(cell) if line.text.strip()), len(cell))
    if not (cell := cell[first:]):
        return cell
    indent = cell[0].text[: len(cell[0].text) - len(cell[0].text.lstrip())]
    cell = [line.without(0, len(indent) * line.text.startswith(indent)) for line in cell]
    if any(line.text.startswith((">>>", "In [")) for line in cell[:2]):
        prompts = (_PROMPT.match(line.text) for line in cell)
        return [line.without(0, p.end() if p else 0) for line, p in zip(cell, prompts, strict=True)]
    return cell


def _automagic(line: Line) -> re.Match[str] | None:
    """Alone in a cell, a magic needs no `%`: `pip install tilelang`."""
    found = _AUTOMAGIC.match(line.text)
    return found if found and not (keyword.iskeyword(found["name"]) or _parses(line.text)) else None


def _code_of(name: str, line: Line, start: int) -> Line:
    """Without the options that stand at `start`."""
    options = _RUN_PYTHON[name].match(line.text, start) if name in _RUN_PYTHON else None
    return line.without(start, options.end() if options else start)


def _is_continued(line: Line) -> bool:
    return line.text.endswith("\\")


def _joined(lines: Sequence[Line]) -> Line:
    """One line for those that backslashes join."""
    text = "".join(f"{line.text[:-1]} " for line in lines[:-1]) + lines[-1].text
    offsets = [offset for line in lines[:-1] for offset in line.offsets[:-1]]
    return Line(text, [*offsets, *lines[-1].offsets], verbatim=False)


def _logical_length(text: str, start: int) -> int:
    """The lines of the statement at `start`. Inside its brackets and strings `%` is Python's."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return text.count("\n", start, token.end())
    return text.count("\n", start) + 1


def _parses(code: str) -> bool:
    tree = parse(Source.from_text("", code))
    return not (tree.flaws or tree.abandoned)


def _variables(lines: Sequence[Line]) -> list[str]:
    """The names that some code assigns to outside its functions and classes."""
    body = parse(Source.from_text("", "\n".join(line.text for line in lines))).body
    return sorted(set(_assigned(body)))


def _assigned(nodes: Iterable[ast.AST]) -> Iterator[str]:
    pending = list(nodes)
    while pending:
        match node := pending.pop():
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                pass
            case _:
                pending += ast.iter_child_nodes(node)
