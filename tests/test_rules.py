"""Runs every case under `tests/rules`. A line without a mark asserts silence."""

import ast

import pytest

from irlint.engine import Engine
from irlint.fixing import fix
from irlint.project.files import file_source
from irlint_checks.catalog import load_rule, rule_names
from irlint_checks.core.finding import Level, Severity
from irlint_grammars.edits import apply_edits
from support.cases import all_cases

CASES = all_cases()
HEADINGS = ("## What it finds", "## What the toolchain says", "## Example", "## Fix")


def fits(mark, finding):
    span = finding.location.span
    return (
        (mark.line, mark.column) == span.start
        and (span.end_line > span.line or mark.end_column == span.end_column)
        and mark.severity == str(finding.severity)
        and mark.message in finding.message
    )


def titles(finding):
    return [f"{'' if fix.safe else 'unsafe '}fix: {fix.title}" for fix in finding.fixes]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case, tmp_path):
    engine = Engine(case.overrides)
    source = file_source(case.write(tmp_path))
    checked = engine.check(source)
    own = [checked.with_fixes(f) for f in checked.findings if f.rule == case.rule]
    assert [notice for notice in checked.notices if notice.level > Level.DETAIL] == []
    assert checked.report, "the file was not recognised"

    unexpected = list(own)
    for mark in case.marks:
        finding = next((finding for finding in unexpected if fits(mark, finding)), None)
        assert finding, f"missing {mark} among {unexpected}"
        unexpected.remove(finding)
        assert titles(finding)[: len(mark.fixes)] == mark.fixes
    assert unexpected == []
    if not case.marks and "faulty" not in case.flags:
        assert [f for f in checked.findings if f.severity is Severity.ERROR] == []

    fixes = [fix for finding in own for fix in finding.fixes]
    if case.fixed is not None:
        assert apply_edits(source, fixes[0].edits).text == case.fixed
    if fixes:
        if case.name.endswith(".py"):
            for each in fixes:
                ast.parse(apply_edits(source, each.edits).text)
        settled = fix(engine, source, unsafe=True).checked
        assert not any(settled.with_fixes(finding).fixes for finding in settled.findings)


@pytest.mark.parametrize("name", rule_names())
def test_rule_is_documented_and_tested(name):
    rule = load_rule(name)
    assert rule.name == name
    assert [line for line in rule.page.splitlines() if line.startswith("## ")] == list(HEADINGS)
    cases = [case for case in CASES if case.rule == name]
    assert any(case.marks for case in cases), "no faulty case"
    assert any(not case.marks for case in cases), "no near miss"


def test_cases_belong_to_rules():
    assert {case.rule for case in CASES} <= set(rule_names())
