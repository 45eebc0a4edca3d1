"""Where a model works: one analysis, judged on each release and chip of each back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from irlint_checks.catalog import DOMAINS
from irlint_checks.core.facts import Fact
from irlint_checks.core.finding import Finding, Notice, Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.toolchains import BACK_ENDS, Release, Toolchain
from irlint_checks.core.wording import UsageError, listing
from irlint_checks.onnx.back_ends import evidence
from irlint_checks.onnx.graph import Model, Node
from irlint_checks.report import Options, Report

NOT_CHECKED = "not checked"
_ORIGIN = "`irlint compat`"
_SAID_BY_DOUBT = ("tpu-mlir/dynamic-shape", "rknn/dynamic-shape")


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
    """Errors first."""
    doubt: Doubt | None

    @property
    def evidence(self) -> str:
        """How irlint knows: `run` or `read`."""
        back_end = self.toolchain.back_end
        return "read" if back_end and not back_end.was_run else "run"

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
        self._facts = list(report.analysis.facts())
        everywhere = self._judge(("onnx",), Request(), self._facts)
        self._invalid = {(f.rule, f.location) for f in everywhere if f.severity is Severity.ERROR}

    def check_input_names(self, names: Iterable[str]) -> None:
        inputs = [value.name for value in self._model.main.inputs] if self._model else None
        for name in names:
            if inputs is not None and name not in inputs:
                raise UsageError(f"the model has no input `{name}`, only {listing(inputs)}")

    def rows(self) -> Iterator[Row]:
        named = set(self._asked.toolchains)
        for target in self._asked.targets:
            takers = [name for name, each in BACK_ENDS.items() if each.supports(target)]
            if not takers:
                raise UsageError(f"`compat` knows of no back end for `{target.name}`")
            named.update(takers)
        for name in self._report.analysis.domains:
            if name in named or not named:
                yield from self._rows_of(DOMAINS[name])

    def _rows_of(self, toolchain: Toolchain) -> list[Row]:
        choice = self._asked.toolchains.get(toolchain.name)
        asked = tuple(filter(toolchain.supports, self._asked.targets))
        chips = (asked or toolchain.targets) if toolchain.needs_target else (None,)
        releases = choice.releases if choice else toolchain.releases
        facts = self._suspects(toolchain, releases, tuple(filter(None, chips)))
        doubt = self._doubt_of_model(toolchain)
        rows: dict[object, Row] = {}
        for chip in chips:
            cells = [
                (
                    release.label,
                    self._findings(toolchain, release, chip, facts),
                    _doubt_of_setup(toolchain, release, chip) or doubt,
                )
                for release in releases
                if not chip
                or choice
                or evidence.is_measured(toolchain, release, chip)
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

    def _suspects(
        self, toolchain: Toolchain, releases: tuple[Release, ...], chips: tuple[Target, ...]
    ) -> list[Fact | Notice]:
        """One pass over all setups spares each of them the nodes at which nothing is wrong."""
        request = Request(_ORIGIN, {toolchain.name: Choice(releases, _ORIGIN)}, chips)
        nodes = [each for each in self._facts if isinstance(each, Node)]
        places = [f.location for f in self._judge((toolchain.name,), request, nodes)]
        paths = {place.node_path for place in (*places, *(at for _, at in self._invalid))}
        return [each for each in self._facts if not isinstance(each, Node) or each.path in paths]

    def _doubt_of_model(self, toolchain: Toolchain) -> Doubt | None:
        model = self._model
        for node in model.nodes if model else ():
            if reason := evidence.unjudged(toolchain, node):
                return Doubt(NOT_CHECKED, reason)
        fixed_shapes = toolchain.back_end and toolchain.back_end.fixed_shapes
        for value in model.main.inputs if model and fixed_shapes else ():
            if value.type.sizes is None and not value.type.container:
                return Doubt(
                    "needs input shapes", f"`{value.name}` is {value.type}; pass `--input-shape`"
                )
        return None

    def _findings(
        self,
        toolchain: Toolchain,
        release: Release,
        chip: Target | None,
        facts: Sequence[Fact | Notice],
    ) -> tuple[Finding, ...]:
        choices = {toolchain.name: Choice((release,), _ORIGIN)}
        # What makes a model invalid need not stop each back end.
        common = ("onnx",) if self._invalid and toolchain.back_end else ()
        request = Request(_ORIGIN, choices, (chip,) if chip else ())
        found = [
            f
            for f in self._judge((*common, toolchain.name), request, facts)
            if f.rule.startswith(f"{toolchain.name}/") or (f.rule, f.location) in self._invalid
        ]
        # The row says where, so the messages need not.
        said = (f for f in found if f.severity > Severity.INFO and f.rule not in _SAID_BY_DOUBT)
        plain = (replace(f, message=f.cause) for f in said)
        return tuple(sorted(plain, key=lambda finding: -finding.severity))

    def _judge(
        self, domains: tuple[str, ...], request: Request, facts: Sequence[Fact | Notice]
    ) -> list[Finding]:
        first = self._report
        # What the user chooses not to be told by `check` still stops the model.
        options = Options(request, project=tuple, enabled=lambda rule: True)
        analysis = replace(first.analysis, domains=domains, comments=(), facts=lambda: facts)
        report = Report(first.source, first.context, options, analysis)
        findings = [f for f in report.findings if f.rule.partition("/")[0] in domains]
        self.notices |= report.notices
        return findings


def _doubt_of_setup(toolchain: Toolchain, release: Release, chip: Target | None) -> Doubt | None:
    if not evidence.is_known(toolchain, release):
        return Doubt(NOT_CHECKED, f"irlint knows {toolchain.known[0]} to {toolchain.known[-1]}")
    if chip and not evidence.is_measured(toolchain, release, chip):
        return Doubt(NOT_CHECKED, "this release was not measured on this chip")
    return None


def _faults(findings: Sequence[Finding]) -> tuple[object, ...]:
    return tuple((each.rule, each.severity, each.location, each.message) for each in findings)
