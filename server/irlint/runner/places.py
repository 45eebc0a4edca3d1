"""Finds the place in the user's files that a failure is about."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from irlint.runner.agent.messages import Outcome
from irlint.runner.bundle import parse
from irlint.runner.jobs import Job
from irlint.runner.key_line import key_line
from irlint_checks.core.finding import Location, Related
from irlint_grammars.source import Source, Span

_POINTER = re.compile(r"--> (.+?):(\d+)(?::\d+)?\s*$", re.MULTILINE)
_OPERATOR = re.compile(r"(?:Offending call:\s*R|\brelax)\.(?:\w+\.)*(\w+)")
_NVCC_ERROR = re.compile(r"\.cu\((\d+)\): error")
_DUMP_NAME = "<str>"
_CALLS_BY_TOPIC = {
    r"threads; a block|threads per block|Extent of thread": r"Kernel|thread_binding|launch_thread",
    r"shared (memory|data)": r"alloc_shared",
    r"gemm|mma|mfma": r"\w*gemm\w*",
    r"reduce": r"reduce\w*",
    r"vectori[sz]": r"[vV]ectorized",
    r"unroll": r"[uU]nroll",
    r"threadscope|bound to": r"thread_binding|launch_thread",
    r"parallel|no available layout": r"[pP]arallel",
    r"copy": r"\w*copy",
}
"""A compiler pass rarely gives a line, but its words tell which kind of call it was working on."""


@dataclass(frozen=True)
class Place:
    location: Location
    related: tuple[Related, ...] = ()
    exact: bool = False
    """The toolchain named this very line or node, not just the kernel or the file around it."""
    region: tuple[Location, ...] = ()
    """All that may be to blame. None at all means the whole file."""


class _Definition(NamedTuple):
    """A decorated function or class: a kernel, a macro or a module."""

    source: Source
    node: ast.FunctionDef | ast.ClassDef

    @property
    def extent(self) -> Location:
        first, last = self.node.decorator_list[0].lineno, self.node.end_lineno or 0
        return Location(self.source.path, Span(first, 0, last, 0))

    def holds(self, location: Location) -> bool:
        span, extent = location.span, self.extent.span
        same_file = location.path == self.source.path
        return bool(same_file and span and extent and extent.line <= span.line <= extent.end_line)


def locate(job: Job, outcome: Outcome) -> Place:
    if job.model:
        location = job.model.locate(outcome.text or outcome.log)
        found = location.node_path is not None
        return Place(location, exact=found, region=(location,) * found)
    files = {**job.bundle.named_files(), _DUMP_NAME: job.source}
    stack = [line_of(files[name], line) for name, line in outcome.frames if name in files]
    if job.domain == "tuning":
        return Place(stack[-1], exact=True, region=(stack[-1],)) if stack else _whole(job)
    definitions = [found for source in job.bundle.files.values() for found in _definitions(source)]
    kernel = _kernel(definitions, files, outcome)
    pointers = _POINTER.findall(outcome.text or outcome.log)
    pointed = next((line_of(files[n], int(line)) for n, line in pointers if n in files), None)
    if not (
        inner := pointed or (kernel and _suspect(kernel, outcome)) or next(reversed(stack), None)
    ):
        return _whole(job)
    # A fault in an imported module is shown at the call in this file that brings it about.
    # An instance that starts elsewhere has no such call, and may compile other files' kernels.
    own = [at for at in (*stack, inner) if at.path == job.source.path]
    location = own[-1] if own else inner
    related = [Related(inner, "it fails here")] if inner != location else []
    if own and own[0] != location and not any(d.holds(own[0]) for d in definitions):
        related.append(Related(own[0], "reached from here"))
    exact = bool(pointed or (not kernel and outcome.stage in ("load", "bind", "run")))
    # A verifier may blame the top of a definition for anything inside it.
    around = [found.extent for found in definitions if found.holds(inner)]
    region = (inner, *stack, *around) if exact or kernel else ()
    return Place(location, tuple(related), exact, region)


def _whole(job: Job) -> Place:
    return Place(line_of(job.source, 1))


def line_of(source: Source, number: int) -> Location:
    number = min(max(number, 1), len(source.lines))
    text = source.lines[number - 1]
    indent = len(text) - len(text.lstrip())
    return Location(source.path, Span(number, indent, number, max(len(text.rstrip()), indent)))


def _definitions(source: Source) -> Iterator[_Definition]:
    tree = parse(source) if source.path.endswith(".py") else None
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and node.decorator_list:
            yield _Definition(source, node)


def _kernel(
    definitions: list[_Definition], files: Mapping[str, Source], outcome: Outcome
) -> _Definition | None:
    named = [found for found in definitions if found.node.name == outcome.function]
    if len(named) > 1 and outcome.inside and outcome.inside[0] in files:
        inside = line_of(files[outcome.inside[0]], outcome.inside[1])
        named = [found for found in named if found.holds(inside)]
    return named[0] if len(named) == 1 else None


def _suspect(kernel: _Definition, outcome: Outcome) -> Location:
    """The one call in a kernel that a message can be about, or else the kernel's first line."""
    message = key_line(outcome)
    words = set(re.findall(r"\w+", message))
    for operator in _OPERATOR.findall(outcome.text[:4000]):
        if len(found := dict(_statements_calling(kernel.node, operator))) == 1:
            return line_of(kernel.source, min(found))
    if line := _generated_from(kernel.node, outcome.text):
        return line_of(kernel.source, line)
    for topic, names in _CALLS_BY_TOPIC.items():
        if re.search(topic, f"{message} {outcome.origin}", re.IGNORECASE):
            found = dict(_statements_calling(kernel.node, names))
            mentions = {line: len(words & used) for line, used in found.items()}
            best = [line for line in found if mentions[line] == max(mentions.values())]
            if len(best) == 1:
                return line_of(kernel.source, best[0])
            break
    return line_of(kernel.source, kernel.node.lineno)


def _generated_from(kernel: ast.AST, text: str) -> int | None:
    """The one statement that has most of the names in the line of C that nvcc complains of."""
    if not (match := _NVCC_ERROR.search(text)):
        return None
    code = text.splitlines()
    # An expression is spread over many lines of temporaries, which end in the store.
    around = code[max(int(match[1]) - 12, 0) : int(match[1]) + 12]
    words = set(re.findall(r"\w+", " ".join(around)))
    scores = {
        node.lineno: len(words & {each.id for each in ast.walk(node) if isinstance(each, ast.Name)})
        for node in ast.walk(kernel)
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr))
    }
    best = [line for line, score in scores.items() if score == max(scores.values()) > 0]
    return best[0] if len(best) == 1 else None


def _statements_calling(root: ast.AST, names: str) -> Iterator[tuple[int, set[str]]]:
    """The line of each, and the longer names in it, which a message would not have by chance."""
    for node in ast.walk(root):
        match node:
            case ast.For(iter=call) | ast.Expr(call) | ast.Assign(value=call):
                pass
            case ast.With([ast.withitem(call)]):
                pass
            case _:
                continue
        if isinstance(call, ast.Call) and re.fullmatch(names, getattr(call.func, "attr", "")):
            used = (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
            yield node.lineno, {name for name in used if len(name) > 2}
