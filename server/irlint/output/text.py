"""What the formats share: paths, places, colours and text that is safe on a terminal."""

import os
import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import TextIO

from irlint_checks.core.finding import Finding, Location, Severity

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CHECKOUTS = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")
SEVERITY_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFO: "1;36"}
BOLD, GUTTER = "1", "1;34"


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shown_path(path: str) -> str:
    """Relative to the working folder, if it is inside it."""
    return _relative(path, Path.cwd())


@lru_cache(maxsize=1024)
def _relative(path: str, folder: Path) -> str:
    return str(Path(path).relative_to(folder)) if Path(path).is_relative_to(folder) else path


def repository_path(path: str) -> str:
    """As CI services want it: from the root of the repository that the working folder is in."""
    return Path(_relative(path, _repository(Path.cwd()))).as_posix()


@cache
def _repository(folder: Path) -> Path:
    """The job's own checkout comes first: the working folder may be in a submodule."""
    above = (folder, *folder.parents)
    named = {Path(text).resolve() for name in _CHECKOUTS if (text := os.environ.get(name))}
    checkouts = [up for up in above if up in named]
    repositories = [up for up in (*checkouts, *above) if (up / ".git").exists()]
    return (*repositories, *checkouts, folder)[0]


def with_node(finding: Finding) -> str:
    """The message, for a format that has no other way to show a place in a binary model."""
    _, span, node, node_path = finding.location
    return (
        f"node {node or node_path}: {finding.message}"
        if node_path and not span
        else finding.message
    )


def place(location: Location, name: Callable[[str], str] = shown_path) -> str:
    """`k.py:11:25`, or `model.onnx: node /Cos` where there are no lines."""
    text = name(location.path)
    if location.span:
        return f"{text}:{location.span.line}:{location.span.column + 1}"
    if location.node:
        return f"{text}: node {location.node}"
    return f"{text}: {location.node_path}" if location.node_path else text


def repository_place(location: Location) -> str:
    return place(location, repository_path)


class Painter:
    """Colours text if the stream is a terminal. `NO_COLOR` and `FORCE_COLOR` overrule that."""

    def __init__(self, out: TextIO) -> None:
        terminal = out.isatty() and os.environ.get("TERM") != "dumb"
        self._on = not os.environ.get("NO_COLOR") and (terminal or os.environ.get("FORCE_COLOR"))

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._on else text
