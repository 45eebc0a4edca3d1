"""Output formats. Each is a module with `write(findings, out, read)`.

`read` gives the source at a path, for formats that quote it.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TextIO

from irlint_checks.core.finding import Finding
from irlint_grammars.source import Source

Read = Callable[[str], Source | None]

FORMATS = ("full", "concise", "json", "github", "gitlab", "sarif", "junit")
FOR_PEOPLE = ("full", "concise")
"""The formats that a summary may follow on the same stream."""


def write(output_format: str, findings: Iterable[Finding], out: TextIO, read: Read) -> None:
    import_module(f"{__name__}.{output_format}").write(findings, out, read)
