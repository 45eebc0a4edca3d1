"""Checks real TVMScript as one release, and counts the functions analysed and the findings.

    python benchmarks/tvmscript_corpus.py 0.26.0 TVM_SOURCE/tests/python

Only files that define a PrimFunc or a Relax function are read. Errors are printed first, in the
form that `scripts/tvmscript_settle.py` takes.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level, Severity
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.relax.types import Bindings

DECORATOR = re.compile(r"^\s*@[\w.]*(prim_func|R\.function)\b", re.MULTILINE)


def main(release, *folders):
    engine = Engine(Overrides.parse("the benchmark", toolchains=[f"tvm={release}"], isolated=True))
    totals, findings, started = Counter(), Counter(), time.process_time()
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*.py")):
        source = file_source(path)
        written = len(DECORATOR.findall(source.text))
        if not written or not (checked := engine.check(source)).report:
            continue
        totals.update(files=1, lines=len(source.lines), written=written)
        totals["analysed"] += len(functions_in(checked.report))
        totals["crashes"] += sum(notice.level is Level.FAILURE for notice in checked.notices)
        for finding in checked.findings:
            findings[finding.severity, finding.rule] += 1
            if finding.severity is Severity.ERROR:
                print(
                    f"{path}:{finding.location.span.line}: {finding.rule}: {finding.message}",
                    flush=True,
                )
    for (severity, rule), count in sorted(findings.items(), reverse=True):
        print(f"{count:5} {severity} {rule}")
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))
    print(f"CPU time: {time.process_time() - started:.0f} s")


def functions_in(report):
    sites = [
        fact.root.site if isinstance(fact, PrimFunc) else fact.function
        for fact in report.analysis.facts()
        if isinstance(fact, (PrimFunc, Bindings))
    ]
    return {site.node for site in sites if site.module.source.path == report.source.path}


if __name__ == "__main__":
    main(*sys.argv[1:])
