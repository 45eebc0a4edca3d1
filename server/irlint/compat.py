"""Where a model works: one analysis, judged on each release and chip of each back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from irlint_checks.core.finding import Finding, Notice, Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.toolchains import BACK_ENDS, TOOLCHAINS, Release, Toolchain
from irlint_checks.core.wording import UsageError, unknown_name
from irlint_checks.onnx.back_ends.tpu_mlir.tables import RELEASES, is_measured
from irlint_checks.onnx.graph import Model
from irlint_checks.report import Options, Report

NOT_CHECKED = "not checked"
_ORIGIN = "`irlint compat`"


class Doubt(NamedTuple):
    """Why the silence of the rules does not mean that the model works."""

    result: str
    reason: str


class Row(NamedTuple):
    """Neighbouring releases, and chips, on which the same things are wrong."""

    toolchain: Toolchain
    releases: tuple[str, ...]
    targets: tuple[str, ...]
    findings: tuple[Finding, ...]
    """Errors first, in the words of the newest release."""
    doubt: Doubt | None

    @property
    def result(self) -> str:
        if not self.findings:
            return self.doubt.result if self.doubt else "works"
        return "fails" if self.findings[0].severity is Severity.ERROR else "warning"


class Survey:
    def __init__(self, report: Report, asked: Request) -> None:
        """Releases and targets in `asked` narrow the table to those."""
        self._report = report
        self._model = next((f for f in report.analysis.facts() if isinstance(f, Model)), None)
        self._asked = asked
        self.notices: dict[Notice, None] = dict(report.notices)
        everywhere = self._judge(("onnx",), Request())
        self._invalid = {(f.rule, f.location) for f in everywhere if f.severity is Severity.ERROR}

    def check_input_names(self, names: Iterable[str]) -> None:
        inputs = [value.name for value in self._model.main.inputs] if self._model else None
        for name in names:
            if inputs is not None and name not in inputs:
                raise UsageError(unknown_name("input", name, inputs))

    def rows(self) -> Iterator[Row]:
        named = set(self._asked.toolchains)
        for target in self._asked.targets:
            takers = [name for name, each in BACK_ENDS.items() if each.supports(target)]
            if not takers:
                raise UsageError(f"`compat` knows of no back end for `{target.name}`")
            named.update(takers)
        for name in self._report.analysis.domains:
            if name in named or not named:
                yield from self._rows_of(TOOLCHAINS[name])

    def _rows_of(self, toolchain: Toolchain) -> list[Row]:
        choice = self._asked.toolchains.get(toolchain.name)
        asked = tuple(filter(toolchain.supports, self._asked.targets))
        chips = (asked or toolchain.targets) if toolchain.needs_target else (None,)
        rows: dict[object, Row] = {}
        for chip in chips:
            cells = [
                (
                    release.label,
                    self._findings(toolchain, release, chip),
                    self._doubt(toolchain, release, chip),
                )
                for release in (choice.releases if choice else toolchain.releases)
                if not chip
                or choice
                or is_measured(release.known, chip)
                or release == toolchain.releases[-1]
            ]
            for faults, run in groupby(cells, lambda cell: (_faults(cell[1]), cell[2])):
                labels, findings, doubts = zip(*run, strict=True)
                row = rows.get((labels, faults)) or Row(
                    toolchain, labels, (), findings[-1], doubts[-1]
                )
                targets = (*row.targets, chip.name) if chip else ()
                rows[labels, faults] = row._replace(targets=targets)
        return list(rows.values())

    def _doubt(self, toolchain: Toolchain, release: Release, chip: Target | None) -> Doubt | None:
        model = self._model
        if release.stands_in:
            return Doubt(NOT_CHECKED, f"irlint knows {toolchain.known[0]} to {toolchain.known[-1]}")
        if chip and not all(is_measured(known, chip) for known in RELEASES.around(release)):
            return Doubt(NOT_CHECKED, "this release was not measured on this chip")
        for node in model.nodes if model else ():
            # ONNX's checker lets the operators of other domains pass.
            if (toolchain.back_end or not node.domain) and not node.schema and not node.function:
                return Doubt(NOT_CHECKED, f"irlint's `onnx` does not define `{node.op}` here")
            if node.function and not node.body:
                return Doubt(NOT_CHECKED, f"the call of `{node.op}` was not followed")
        fixed_shapes = toolchain.back_end and toolchain.back_end.fixed_shapes
        for value in model.main.inputs if model and fixed_shapes else ():
            if value.type.sizes is None and not value.type.container:
                return Doubt(
                    "needs input shapes", f"`{value.name}` is {value.type}; pass `--input-shape`"
                )
        return None

    def _findings(
        self, toolchain: Toolchain, release: Release, chip: Target | None
    ) -> tuple[Finding, ...]:
        choices = {toolchain.name: Choice((release,), _ORIGIN)}
        # What makes a model invalid need not stop each back end.
        common = ("onnx",) if self._invalid and toolchain.back_end else ()
        request = Request(_ORIGIN, choices, (chip,) if chip else ())
        found = [
            f
            for f in self._judge((*common, toolchain.name), request)
            if f.rule.startswith(f"{toolchain.name}/") or (f.rule, f.location) in self._invalid
        ]
        # The row says where, so the messages need not.
        plain = (replace(f, message=f.cause) for f in found if f.severity > Severity.INFO)
        return tuple(sorted(plain, key=lambda finding: -finding.severity))

    def _judge(self, domains: tuple[str, ...], request: Request) -> list[Finding]:
        first = self._report
        # What the user chooses not to be told by `check` still stops the model.
        options = Options(request, project=tuple, enabled=lambda rule: True)
        analysis = replace(first.analysis, domains=domains, comments=())
        report = Report(first.source, first.context, options, analysis)
        findings = [f for f in report.findings if f.rule.partition("/")[0] in domains]
        self.notices |= report.notices
        return findings


def _faults(findings: Sequence[Finding]) -> tuple[object, ...]:
    return tuple((finding.rule, finding.severity, finding.location) for finding in findings)
