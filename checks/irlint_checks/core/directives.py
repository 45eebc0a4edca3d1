"""`# irlint:` comments that choose toolchains and silence findings."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Finding, Level, Location, Notice
from irlint_checks.core.selection import Request
from irlint_checks.core.wording import UsageError, unknown_name
from irlint_grammars.comments import Comment
from irlint_grammars.source import Span

MARKER = re.compile(r"(?i)#\s*ir[-_]?lint\b")
"""Also finds a misspelt comment."""
DIRECTIVE = re.compile(r"#\s*irlint:\s*(?P<verb>[\w-]*)(?P<rest>[^#]*)")
_VERBS = ("ignore", "file-ignore", "toolchain", "target", "values")
_NEAR_MISS = re.compile(rf"{MARKER.pattern}\s*:?\s*({'|'.join(_VERBS)})\b(?=\[|\s*$|.*=)")
_NAMES = re.compile(r"\s*\[([^\]]*)\]")
_ORIGIN = "a comment in the file"


def selects(selectors: Collection[str], rule: str) -> bool:
    """Whether a rule is among some rule and domain names."""
    return rule in selectors or rule.partition("/")[0] in selectors


@dataclass(frozen=True)
class Suppression:
    selectors: tuple[str, ...]
    """None at all means every rule."""
    line: int | None
    """None for the whole file."""
    span: Span

    def covers(self, finding: Finding) -> bool:
        span = finding.location.span
        if self.line is not None and not (span and span.line <= self.line <= span.end_line):
            return False
        if not self.selectors:
            return span != self.span  # it does not hide that it is unused
        return selects(self.selectors, finding.rule)


@dataclass(kw_only=True, eq=False)
class UnusedSuppression(Fact):
    location: Location
    selectors: Sequence[str]
    """Those that silence nothing; none if the comment names none."""


@dataclass
class Directives:
    request: Request = field(default_factory=Request)
    suppressions: list[Suppression] = field(default_factory=list)
    problems: list[Notice] = field(default_factory=list)


def read_directives(path: str, comments: Iterable[Comment], names: Collection[str]) -> Directives:
    """`names` are the rules and domains that a comment may mention."""
    found = Directives()
    toolchains: list[str] = []
    targets: list[str] = []
    comments = list(comments)
    own_lines = {comment.span.line for comment in comments if comment.own_line}
    for comment in comments:
        for miss in _NEAR_MISS.finditer(comment.text):
            if not DIRECTIVE.match(miss[0]):
                message = f"this comment is not read; write `# irlint: {miss[1].lower()}`"
                found.problems.append(Notice(Level.NOTICE, message, Location(path, comment.span)))
        for verb, rest in DIRECTIVE.findall(comment.text):
            try:
                if verb in ("ignore", "file-ignore"):
                    line = comment.span.line
                    while line in own_lines:
                        line += 1
                    scope = line if verb == "ignore" else None
                    found.suppressions.append(
                        Suppression(_selectors(rest, names), scope, comment.span)
                    )
                elif verb in ("toolchain", "target"):
                    pairs, named = _setup(rest if verb == "toolchain" else "target=" + rest)
                    toolchains += pairs
                    targets += named
                elif verb not in _VERBS:
                    raise UsageError(unknown_name("comment", verb, _VERBS))
            except UsageError as error:
                where = Location(path, comment.span)
                found.problems.append(Notice(Level.FAILURE, str(error), where))
    found.request = Request.parse(_ORIGIN, toolchains, targets)
    return found


def _selectors(text: str, names: Collection[str]) -> tuple[str, ...]:
    listed = _NAMES.match(text)
    if not listed and text.strip():
        raise UsageError("write the rules in brackets, as in `ignore[domain/rule]`")
    selectors = tuple(listed[1].replace(",", " ").split()) if listed else ()
    for selector in selectors:
        if selector not in names:
            raise UsageError(unknown_name("rule", selector, names))
    return selectors


def _setup(text: str) -> tuple[list[str], list[str]]:
    """The toolchain pairs and target names of `tilelang=0.1.10,0.1.16 target=sm_80`."""
    toolchains: list[str] = []
    targets: list[str] = []
    name = None
    for word in re.sub(r"\s*=[=\s]*", "=", text).replace(",", " ").split():
        if "=" in word:
            name, _, word = word.partition("=")
            targets += [""] * (name == "target")
        if name == "target":
            targets[-1] += f" {word}"  # a product's name may have several words
        else:
            toolchains.append(f"{name}={word}" if name else word)
    Request.parse(_ORIGIN, toolchains, targets)
    return toolchains, targets
