"""What `irlint check` prints besides the findings: totals, statistics and the settings in force."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from irlint.engine import Engine
from irlint.fixing import best_fix
from irlint.output.text import printable, shown_path
from irlint.project.roots import RECORDING, folder_of_tests, project_root
from irlint_checks.catalog import rule_names
from irlint_checks.core.coverage import CHECKED, Unit
from irlint_checks.core.finding import Finding, Severity
from irlint_checks.core.selection import Selection
from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.core.wording import counted, listing

_NOUNS = {"tilelang": "kernel", "tvmscript": "TVMScript function", "ttnn": "ttnn call"}
_LOW_SHARE = 0.7


def totals(findings: Sequence[Finding], files: int, fixed: int, *, dry_run: bool) -> str:
    counts = Counter(finding.severity for finding in findings)
    parts = [
        counted(counts[severity], str(severity), "info" if severity is Severity.INFO else None)
        for severity in sorted(counts, reverse=True)
    ]
    left, scope = listing(parts) or "no findings", counted(files, "file")
    verb = "Would fix" if dry_run else "Fixed"
    done = f"{verb} {fixed:,}, leaving {left} in {scope}."
    sentences = [done if fixed else f"Checked {scope}: {left}."]
    fixes = Counter(fix.safe for finding in findings if (fix := best_fix(finding, unsafe=True)))
    if fixes[True]:
        sentences.append(f"`--fix` would fix {fixes[True]:,}.")
    if fixes[False]:
        more = " more" if fixed or fixes[True] else ""
        sentences.append(f"`--fix --unsafe-fixes` would fix {fixes[False]:,}{more}.")
    return " ".join(sentences)


def share(
    engine: Engine, paths: Sequence[str], units: Sequence[Unit], *, detailed: bool = False
) -> str:
    """How much was fully checked, and the next step. Empty if there is nothing of the kind."""
    if not units:
        return ""
    parts = []
    for kind, noun in _NOUNS.items():
        if own := [unit.status == CHECKED for unit in units if unit.kind == kind]:
            parts.append(f"{sum(own):,} of {counted(len(own), noun)}")
    checked = sum(unit.status == CHECKED for unit in units)
    root = project_root(Path(paths[0]).parent)
    step = "" if detailed or checked == len(units) else "; see `irlint coverage`"
    if checked < _LOW_SHARE * len(units) and not (root / RECORDING).exists():
        tests = folder_of_tests(root)
        step = f"; run `irlint record {shown_path(str(tests)) if tests else 'SCRIPT'}`"
    recording = engine.modules().recording(root) if detailed and checked < len(units) else None
    reasons = recording.shortfalls() if recording else ()
    return "\n".join([f"{listing(parts)} fully checked{step}.", *map(printable, reasons)])


def statistics(findings: Sequence[Finding]) -> list[dict[str, object]]:
    """The commonest first."""
    counts = Counter((finding.rule, finding.severity) for finding in findings)
    return [
        {"rule": rule, "severity": str(severity), "count": count}
        for (rule, severity), count in sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    ]


def settings(engine: Engine, path: Path) -> Iterator[str]:
    """For a file, its own comments and API use count too."""
    source = engine.files.read(str(path))
    file = path if source else path / "-"
    config, options = engine.settings.config(file.parent), engine.settings.options(file)
    report = engine.check(source).report if source else None
    comments = [report.directives.request] if report else []
    requests = (options.flags, *comments, *options.project())
    yield f"Settings for {shown_path(str(path))}"
    yield f"  configuration: {config.path or 'none'}"
    yield f"  environment: {engine.settings.environment(file.parent) or 'none'}"
    for name, toolchain in TOOLCHAINS.items():
        own = report.selections.get(name) if report else None
        selection = own or Selection.resolve(toolchain, requests)
        labels = [release.label for release in selection.choice.releases]
        whole = selection.choice.named or len(labels) < 3
        releases = ", ".join(labels) if whole else f"{labels[0]} to {labels[-1]}"
        yield f"  {name}: {releases} (from {selection.choice.origin})"
        if selection.targets or selection.among:
            targets = ", ".join(target.name for target in selection.targets)
            targets = targets or listing((target.name for target in selection.among), "or")
            yield f"    target: {targets} (from {selection.target_origin})"
    off = [rule for rule in rule_names() if not options.enabled(rule)]
    yield f"  rules: {len(rule_names()) - len(off)} on" + (
        f"; off: {', '.join(off)}" if off else ""
    )
    if config.exclude:
        yield f"  exclude: {', '.join(config.exclude)}"
    for name, shape in engine.settings.input_shapes(file).items():
        yield f"  input shape: {name}={','.join(map(str, shape))}"
