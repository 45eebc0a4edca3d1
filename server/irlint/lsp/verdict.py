"""What the real toolchain has said of a document. It holds until the text changes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from irlint_checks.core.facts import Note
from irlint_checks.core.finding import Finding


@dataclass
class Verdict:
    findings: Sequence[Finding] = ()
    notes: Sequence[Note] = ()
    sources: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The generated code of each instance, by its kernel's line."""
    figures: Mapping[int, str] = field(default_factory=dict)
    """Those of each kernel's worst instance."""
    summary: str = ""
    """For the whole file, if no kernel has figures to show that it was compiled."""
    failed: bool = False
