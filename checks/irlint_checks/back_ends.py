"""Several tools may read a model, and a user has few of them. Each one's domain has its name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from irlint_checks.core.finding import Finding, Location, Severity
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import Toolchain
from irlint_checks.core.wording import counted


def with_named_back_ends(selections: dict[str, Selection]) -> dict[str, Selection]:
    """Lets each rule know which back ends the user has: not all refuse the same models."""
    had = {n: s.choice for n, s in selections.items() if s.toolchain.back_end and s.requested}
    return {n: replace(s, back_ends=had) for n, s in selections.items()} if had else selections


def switched_off(selections: Mapping[str, Selection]) -> list[str]:
    """Once one back end is named, the others neither report nor stand in a fix's way."""
    named = any(each.toolchain.back_end and each.requested for each in selections.values())
    return unasked(selections) if named else []


def fold(findings: list[Finding], selections: Mapping[str, Selection]) -> list[Finding]:
    """A back end that was not named gets one line for all its findings."""
    if not any(selection.toolchain.back_end for selection in selections.values()):
        return findings
    folded: dict[str, list[Finding]] = {name: [] for name in unasked(selections)}
    kept: list[Finding] = []
    for finding in findings:
        folded.get(finding.rule.partition("/")[0], kept).append(finding)
    # `onnx/node-order` need not warn of what `tpu-mlir/node-order` reports as an error.
    errors = {_fault(finding) for finding in kept if finding.severity is Severity.ERROR}
    kept = [each for each in kept if each.severity is Severity.ERROR or _fault(each) not in errors]
    return kept + [
        _one_line(selections[name].toolchain, found) for name, found in folded.items() if found
    ]


def unasked(selections: Mapping[str, Selection]) -> list[str]:
    return [name for name, s in selections.items() if s.toolchain.back_end and not s.requested]


def _fault(finding: Finding) -> tuple[str, Location]:
    return finding.rule.partition("/")[2], finding.location


def _one_line(toolchain: Toolchain, findings: Sequence[Finding]) -> Finding:
    worst = max(findings, key=lambda finding: finding.severity)
    release, target = worst.example or (toolchain.known[-1], None)
    flags = f"--toolchain {toolchain.name}={release}" + (f" --target {target}" if target else "")
    count = counted(len(findings), f"{toolchain.title} finding")
    message = f"{count}, shown with `{flags}`: {worst.cause}"
    return Finding(worst.rule, Severity.INFO, message, worst.location, example=(release, target))
