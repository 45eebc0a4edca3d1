"""Holds every case under `tests/rules` against its real compiler, where that is installed.

A case with an error mark must be rejected for the predicted reason, one with no mark accepted, and
the fixed text accepted. `docs/contributing.md` lists the flags by which a case says why not.
"""

import os
from itertools import product
from typing import NamedTuple

import pytest

from irlint.engine import Engine
from irlint.fixing import fix
from irlint.project.files import file_source
from irlint.runner.confirmation import MIN_PHRASES, shared_phrases
from irlint_checks.catalog import DOMAINS
from irlint_checks.core.finding import Severity
from support.cases import Case, all_cases
from support.compilers import Question, ask, installed, lacking

ALWAYS_NVCC = bool(os.environ.get("IRLINT_NVCC"))
"""Otherwise nvcc gets only the cases flagged `nvcc`: it takes seconds for each kernel."""
FAILED = ("rejected", "wrong")


class Claim(NamedTuple):
    case: Case
    expected: str
    """`fails`, `miscompiles`, `works`, or `fixed` for the text after the fixes."""

    def __str__(self):
        return f"{self.case} ({self.expected})"


def claims(case):
    if "static" in case.flags:
        return
    severities = {mark.severity for mark in case.marks}
    if "miscompiles" in case.flags:
        yield Claim(case, "miscompiles")
    elif "error" in severities:
        yield Claim(case, "fails")
    elif "warning" not in severities and "faulty" not in case.flags:
        yield Claim(case, "works")
    if case.fixed is not None or any(mark.fixes for mark in case.marks):
        yield Claim(case, "fixed")


def questions(claim, path):
    """One for each release and target that the case names."""
    case = claim.case
    domain = case.rule.partition("/")[0]
    pairs = [pair.split("=") for pair in case.toolchains]
    domains = [domain]
    run = "run" in case.flags
    if domain == "onnx" and claim.expected == "fails":
        # ONNX's checker lets much pass that no runtime can load or run.
        domains, run = ["onnx", "onnxruntime"], True
    elif domain == "onnx" and [name for name, _ in pairs] == ["onnxruntime"]:
        domains = ["onnxruntime"]  # it takes some models that the checker does not
    for domain in domains:
        toolchain = DOMAINS[domain]
        releases = [release for name, release in pairs if name == toolchain.name]
        targets = [t.arch for t in case.overrides.request.targets if toolchain.supports(t)]
        default = "cv181x" if domain == "tpu-mlir" else None
        nvcc = ALWAYS_NVCC or "nvcc" in case.flags
        for release, target in product(releases or [None], targets or [default]):
            yield Question(path, domain, release, target, nvcc, run and domain != "onnx")


def has_failed(answer):
    """A run that fails on made-up inputs gives a user no verdict, but a case vouches for them."""
    return answer.verdict in FAILED or (answer.verdict, answer.stage) == ("unable", "run")


def is_as_predicted(case, answer):
    """Whether the compiler uses words that the rule's page quotes, or the case itself."""
    if case.says:
        return case.says in answer.words
    return shared_phrases(case.rule, answer.words) >= MIN_PHRASES


def is_newest(question):
    toolchain = DOMAINS[question.domain].name
    return installed(toolchain, question.release) == installed(toolchain)


def write_fixed(case, path):
    """Gives the errors that are left: those that had no fix to begin with, and the others."""
    engine = Engine(case.overrides)
    before = engine.check(file_source(path))
    unfixable = {f.message for f in before.findings if not before.with_fixes(f).fixes}
    fixed = fix(engine, before.source, unsafe=True)
    for name, source in fixed.changed.items():
        path.parent.joinpath(name).write_bytes(source.data)
    left = {f.message for f in fixed.checked.findings if f.severity is Severity.ERROR}
    return left & unfixable, left - unfixable


@pytest.fixture(scope="module")
def verdicts(request, tmp_path_factory):
    """For each claim that was selected, its answers and the reasons for those that are missing."""
    selected = [
        item.callspec.params["claim"]
        for item in request.session.items
        if getattr(item, "function", None) is test_compiler_agrees and hasattr(item, "callspec")
    ]
    asked, skipped, left = {}, {}, {}
    for claim in selected:
        folder = tmp_path_factory.mktemp("case", numbered=True)
        wanted = list(questions(claim, claim.case.write(folder)))
        possible = [question for question in wanted if not lacking(question)]
        skipped[id(claim)] = list(filter(None, map(lacking, wanted)))
        if possible and claim.expected == "fixed":
            unfixable, left[id(claim)] = write_fixed(claim.case, wanted[0].path)
            if unfixable:
                possible, skipped[id(claim)] = [], ["the case has another fault, with no fix"]
        asked[id(claim)] = possible
    everything = [question for some in asked.values() for question in some]
    answers = dict(zip(everything, ask(everything), strict=True))
    for key, some in asked.items():
        # An old release may need libraries that are not here. The newest must always start.
        idle = [q for q in some if answers[q].stage == "start" and not is_newest(q)]
        skipped[key] += [answers[question].message for question in idle]
        asked[key] = [answers[question] for question in some if question not in idle]
    return {key: (some, skipped[key], left.get(key)) for key, some in asked.items()}


@pytest.mark.parametrize("claim", [c for case in all_cases() for c in claims(case)], ids=str)
def test_compiler_agrees(claim, verdicts):
    answers, skipped, left = verdicts[id(claim)]
    assert not left, "the fixes leave an error"
    said = "\n".join(f"{a.verdict} at line {a.line}: {a.message}" for a in answers)
    seen = {answer.verdict for answer in answers}
    if not answers or (claim.expected == "fails" and skipped and seen == {"accepted"}):
        pytest.skip(skipped[0])
    if claim.expected == "fails":
        failed = [a for a in answers if has_failed(a)]
        assert failed, said
        assert any(is_as_predicted(claim.case, answer) for answer in failed), said
    elif claim.expected == "miscompiles":
        assert seen <= {"accepted", "wrong"}, said
    else:
        assert seen == {"accepted"}, said
