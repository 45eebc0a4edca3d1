"""Holds irlint against onnxruntime on the test models of the onnx 1.14.1 wheel.

python benchmarks/onnx_corpus.py [MODEL...]

Each of those models, and any others that are named, is really loaded by the installed onnxruntime.
It is also checked with no toolchain named, and printed as text for our grammar to parse. pip
fetches the wheel into `.corpora`. The exit status is 1 on a false error, a text that does not
parse, or less than 95% of the failures predicted.
"""

import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level, Severity
from irlint_grammars.onnx.text_spans import parse
from irlint_grammars.source import Source

FOLDER = Path(__file__).absolute().parents[1] / ".corpora/onnx-1.14.1"
MODELS = "onnx/backend/test/data"


def corpus():
    if not any((FOLDER / MODELS).rglob("*.pb")):
        pip = (
            sys.executable,
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
        )
        wheel = ("--python-version=3.11", "--dest", FOLDER, "onnx==1.14.1")
        subprocess.run([*pip, *wheel], check=True)
        with zipfile.ZipFile(next(FOLDER.glob("*.whl"))) as archive:
            archive.extractall(
                FOLDER, [name for name in archive.namelist() if name.endswith((".onnx", ".pb"))]
            )
    return sorted((FOLDER / MODELS).rglob("*.onnx"))


def loads(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return bool(onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]))
    except Exception:
        return False


def worst(engine, path):
    """The highest severity. Warnings count only from onnxruntime's own rules."""
    checked = engine.check(file_source(path))
    assert not any(notice.level is Level.FAILURE for notice in checked.notices), checked.notices
    relevant = (
        finding.severity
        for finding in checked.findings
        if finding.severity is Severity.ERROR or finding.rule.startswith("onnxruntime/")
    )
    return max(relevant, default=Severity.INFO)


def outcomes(path, named, unnamed):
    severity = worst(named, path)
    if loads(path):
        yield {Severity.ERROR: "false error", Severity.WARNING: "needless warning"}.get(
            severity, "loads"
        )
    else:
        yield {Severity.ERROR: "predicted", Severity.WARNING: "predicted by a warning"}.get(
            severity, "missed"
        )
    if worst(unnamed, path) is Severity.ERROR:
        yield "false error with no toolchain named"
    text = onnx.printer.to_text(onnx.load(path))
    yield (
        "text does not parse"
        if parse(Source.from_text("", text)).root_node.has_error
        else "text parses"
    )


def main(others):
    onnxruntime.set_default_logger_severity(4)
    toolchain = f"onnxruntime={onnxruntime.__version__}"
    named = Engine(Overrides.parse("the benchmark", toolchains=[toolchain], isolated=True))
    unnamed = Engine(Overrides(isolated=True))
    counts = Counter()
    paths = [*corpus(), *(Path(other).absolute() for other in others)]
    for path in paths:
        for outcome in outcomes(path, named, unnamed):
            counts[outcome] += 1
            if outcome.startswith(("false", "missed", "text does")):
                print(f"{outcome}: {path}")
    print(
        f"{len(paths):,} models, {toolchain}:",
        *(f"{n:,} {what}" for what, n in counts.items()),
        sep="\n  ",
    )
    failures = counts["predicted"] + counts["predicted by a warning"] + counts["missed"]
    broken = any(what.startswith(("false", "text does")) for what in counts)
    return int(broken or counts["missed"] > 0.05 * failures)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
