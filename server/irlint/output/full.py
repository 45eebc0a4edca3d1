"""Each finding with its source line and carets. Repeats within a file are folded."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import TextIO

from irlint.output import Read
from irlint.output.text import BOLD, GUTTER, SEVERITY_COLOURS, Painter, place, printable
from irlint_checks.core.finding import Finding, Location
from irlint_checks.core.wording import counted

MAX_PER_RULE = 10
"""How many findings of one rule and severity are shown in full for one file."""
MAX_ALIKE = 3
"""Up to this many findings with one message are all shown; of more, only the first."""
MAX_LINES_LISTED = 12
WIDTH = 100

_Lines = Mapping[tuple[str, int], str]


def write(findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    paint = Painter(out)
    for _, of_file in groupby(findings, lambda finding: finding.location.path):
        groups = _fold(list(of_file))
        lines = _quoted_lines([group[0] for group in groups], read)
        for group in groups:
            print("\n".join(_block(group, lines, paint)), end="\n\n", file=out)


def _fold(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Groups of which the first is shown in full and the rest are counted."""
    alike = Counter((finding.rule, finding.message) for finding in findings)
    shown: Counter[object] = Counter()
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        message, kind = (finding.rule, finding.message), (finding.rule, finding.severity)
        key: object = message if alike[message] > MAX_ALIKE else index
        if key not in groups:
            shown[kind] += 1
            key = key if shown[kind] < MAX_PER_RULE else kind
        groups.setdefault(key, []).append(finding)
    return list(groups.values())


def _quoted_lines(findings: Iterable[Finding], read: Read) -> _Lines:
    wanted: dict[str, set[int]] = {}
    for finding in findings:
        for location in (finding.location, *(related.location for related in finding.related)):
            if location.span:
                wanted.setdefault(location.path, set()).add(location.span.line)
    return {
        (path, number): source.decode(raw).rstrip("\r\n")
        for path, numbers in wanted.items()
        if (source := read(path))
        for number, raw in enumerate(islice(source.stream_lines(), max(numbers)), 1)
        if number in numbers
    }


def _block(group: Sequence[Finding], lines: _Lines, paint: Painter) -> Iterator[str]:
    finding = group[0]
    colour = SEVERITY_COLOURS[finding.severity]
    related = sorted(finding.related, key=lambda each: _nearness(each.location, finding.location))
    marks = [(finding.location, ""), *related]
    margin = " " * max(len(str(at.span.line)) if at.span else 1 for at, _ in marks)
    label = paint(f"{finding.severity}[{finding.rule}]", colour)
    yield f"{label}: {paint(printable(finding.message), BOLD)}"
    path, last = None, None
    for index, (location, message) in enumerate(marks):
        text = lines.get((location.path, location.span.line)) if location.span else None
        if location.path != path or text is None:
            note = f": {message}" if message and text is None else ""
            yield f"{margin}{paint('-->', GUTTER)} {printable(place(location) + note)}"
            path, last = location.path, None
        if location.span and text is not None:
            quoted, indent, width = _window(text, location)
            carets = ("-" if index else "^") * width + (f" {printable(message)}" if message else "")
            row = f"{paint(f'{location.span.line:>{len(margin)}} |', GUTTER)} {quoted}"
            if row != last:
                yield (last := row)
            underline = paint(carets, GUTTER if index else colour)
            yield f"{margin} {paint('|', GUTTER)} {' ' * indent}{underline}"
    for fix in finding.fixes:
        kind = "fix" if fix.safe else "unsafe fix"
        yield f"{margin} {paint('=', GUTTER)} {paint(kind, BOLD)}: {printable(fix.title)}"
    if len(group) > 1:
        yield f"{margin} {paint('=', GUTTER)} {printable(_others(group))}"


def _nearness(location: Location, fault: Location) -> tuple[object, ...]:
    """The fault's own file first, and each file from top to bottom."""
    return location.path != fault.path, location.path, location.span or ()


def _others(group: Sequence[Finding]) -> str:
    locations = [finding.location for finding in group]
    spots = list(
        dict.fromkeys(at.span.line if at.span else at.node or at.node_path for at in locations)
    )
    noun = "line" if locations[0].span else "node"
    listed = ", ".join(map(str, spots[:MAX_LINES_LISTED])) + ", ..." * (
        len(spots) > MAX_LINES_LISTED
    )
    return (
        f"{len(group):,} like this on {counted(len(spots), noun)} ({listed}); "
        "`--output-format concise` lists them all"
    )


def _window(text: str, location: Location) -> tuple[str, int, int]:
    """The part of a line to quote, and the indent and width of its carets on the screen."""
    span = location.span
    assert span is not None
    start = span.column
    end = min(span.end_column if span.end_line == span.line else len(text), start + WIDTH)
    left = 0 if end <= WIDTH else max(start - WIDTH // 4, 0)
    right = max(left + WIDTH, end)
    before = "..." * (left > 0) + _visible(text[left:start])
    marked = _visible(text[start:end])
    after = _visible(text[end:right]) + "..." * (right < len(text))
    return before + marked + after, _width(before), max(_width(marked), 1)


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )
