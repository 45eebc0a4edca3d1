"""Checks a TileLang text, and keeps the facts within reach."""

from functools import cache
from textwrap import dedent

from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Level, Severity
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_grammars.source import Source

HEADER = "import tilelang\nimport tilelang.language as T\n"


@cache
def engine(release="0.1.16", target="sm_80"):
    toolchains = [f"tilelang={release}"]
    return Engine(Overrides.parse("", toolchains=toolchains, targets=[target], isolated=True))


def check(text, *setup):
    source = Source.from_bytes("/irlint-test/case.py", (HEADER + dedent(text)).encode())
    checked = engine(*setup).check(source)
    assert [notice for notice in checked.notices if notice.level is Level.FAILURE] == []
    return checked


def errors(checked):
    return [finding for finding in checked.findings if finding.severity is Severity.ERROR]


def kernels(checked):
    return [fact for fact in checked.report.analysis.facts() if isinstance(fact, Kernel)]
