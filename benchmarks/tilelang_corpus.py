"""Checks real TileLang code: how many kernels have their values resolved, and what is reported.

Each FOLDER is a corpus, such as `examples` or `testing` of TileLang's source distribution, or the
unpacked `tile-kernels` wheel. A kernel is a `with T.Kernel` for CUDA or ROCm. It is resolved if its
threads and the shapes of all its shared and fragment tiles are known for some call, or for its
defaults. With `--python`, each file that has an error is also run against the real compiler.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

from tilelang_suite.checking import check
from tilelang_suite.compiler import Compiler

from irlint_checks.core.finding import Level, Severity
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.unresolved import unknown_sizes

LAUNCH = re.compile(r"^\s*with \w+\.(Cluster)?Kernel\(", re.MULTILINE)
OTHER_HARDWARE = re.compile(r"^\s*(from|import) tilelang\.ascend", re.MULTILINE)


def survey(path, options, counts):
    """Counts one file's kernels and findings, and gives its errors."""
    text = path.read_text(errors="replace")
    checked = check(path, options.release, options.target)
    for notice in checked.notices:
        if notice.level is Level.FAILURE:
            counts["crashes"] += 1
            print(f"{path}: {notice.message}")
    facts = checked.report.analysis.facts() if checked.report else ()
    kernels = [f for f in facts if isinstance(f, Kernel) and f.site.location.path == str(path)]
    if not OTHER_HARDWARE.search(text):
        resolved = {kernel.site.span for kernel in kernels if not unknown_sizes(kernel)}
        counts["kernels"] += len(LAUNCH.findall(text))
        counts["resolved"] += len(resolved)
    places = {(f.severity, f.rule, f.location): f for f in checked.findings}
    for finding in places.values():
        counts[f"{finding.severity}s"] += 1
        if options.verbose and finding.severity > Severity.INFO:
            where = f"{path}:{finding.location.span.line}"
            print(f"{where}: {finding.severity}[{finding.rule}] {finding.message}", flush=True)
    return [finding for finding in places.values() if finding.severity is Severity.ERROR]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--release", default="0.1.16")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--python", help="an interpreter that has that release of TileLang")
    parser.add_argument("--cache", type=Path, default=Path("build/tilelang"))
    parser.add_argument("--verbose", action="store_true", help="list each error and warning")
    options = parser.parse_args()
    compiler = options.python and Compiler(options.python, options.cache / "verdicts")
    failed = False
    for folder in options.folders:
        counts = Counter()
        for path in sorted(folder.resolve().rglob("*.py")):
            if (errors := survey(path, options, counts)) and compiler:
                said = compiler.judge(path, options.target).get("error", "it compiles")
                print(f"{path}\n  irlint: {errors[0].message}\n  TileLang: {said[:160]!r}")
        resolved, kernels = counts["resolved"], counts["kernels"]
        share = resolved / max(kernels, 1)
        print(
            f"{folder}: {resolved} of {kernels} kernels resolved ({share:.0%}),",
            ", ".join(f"{counts[what]} {what}" for what in ("errors", "warnings", "crashes")),
        )
        failed |= counts["crashes"] > 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
