"""Compares irlint with ttnn's mock mesh on generated programs.

    python benchmarks/ttnn_differential.py [--count 300] [--seed 0] [--release 0.81.1]

It needs the toolchain and a cluster descriptor, as `tests/test_real_compilers.py` does. The exit
status is 1 if there is a false error or if under 90% of the rejections are predicted.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ttnn_programs import Program

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level, Severity
from irlint_checks.core.toolchains import version

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.compilers import Question, ask


def outcome(answer, findings):
    """A rejection counts as predicted only by a finding on or before the line that fails."""
    if answer.verdict == "accepted":
        worst = max((finding.severity for finding in findings), default=Severity.INFO)
        return ("clean", "accepted with a warning", "false error")[worst]
    if answer.verdict != "rejected":
        return "no verdict"
    # A failure in the helper at the top has the helper's line.
    last = answer.line if answer.line and answer.line > 6 else sys.maxsize
    placed = (f.severity for f in findings if f.location.span.line <= last)
    return ("missed", "predicted by a warning", "predicted")[max(placed, default=Severity.INFO)]


def parse_options(description, count):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--count", type=int, default=count)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--release", default="0.81.1")
    return parser.parse_args()


def compare(program, options):
    """`program` gives the text for a seed."""
    toolchains = [f"ttnn={options.release}"]
    engine = Engine(Overrides.parse("the benchmark", toolchains=toolchains, isolated=True))
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(options.seed, options.seed + options.count)
        texts = {Path(folder, f"program_{seed}.py"): program(seed) for seed in seeds}
        has_fabric = version(options.release) >= version("0.75")  # before, the mock crashes on it
        paths = [path for path, text in texts.items() if has_fabric or "set_fabric" not in text]
        for path in paths:
            path.write_text(texts[path])
        answers = ask([Question(path, "ttnn", options.release) for path in paths])
        for path, answer in zip(paths, answers, strict=True):
            checked = engine.check(file_source(path))
            findings = checked.findings
            assert not [notice for notice in checked.notices if notice.level is Level.FAILURE], path
            counts[result := outcome(answer, findings)] += 1
            if result in ("missed", "false error", "no verdict"):
                said = "; ".join(f"{f.location.span.line}: {f.message}" for f in findings)
                print(f"{result}: {path.name}:{answer.line} {answer.message[:160]} | {said}")
    predicted = counts["predicted"] + counts["predicted by a warning"]
    share = predicted / max(predicted + counts["missed"], 1)
    print(", ".join(f"{name}: {count}" for name, count in sorted(counts.items())))
    print(f"{share:.1%} of the rejections predicted, {counts['false error']} false errors")
    return int(bool(counts["false error"]) or share < 0.9)


if __name__ == "__main__":
    sys.exit(compare(lambda seed: Program(seed).text(), parse_options(__doc__, count=300)))
