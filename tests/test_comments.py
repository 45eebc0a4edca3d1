"""What a comment or a docstring says changes no finding, unless it is a directive."""

import ast
import io
import tokenize

import pytest

from irlint.engine import Engine
from irlint.project.files import file_source
from support.cases import all_cases

BAIT = (
    "no prim_func annotations s_tir pure force_pure deallocate( except: l1_small_size"
    " use_module_device def device_params import tilelang bitblas self.n = 1"
)


def with_prose(text):
    """A comment after each line, and a last statement that is a string, so that nothing moves."""
    lines = text.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    commented = {token.start[0] for token in tokens if token.type == tokenize.COMMENT}
    for token in tokens:
        if token.string == "\n" and token.line.strip() and token.start[0] not in commented:
            lines[token.start[0] - 1] += f"  # {BAIT}"
    names = sorted({token.string for token in tokens if token.type == tokenize.NAME})
    prose = "".join(f"global {name}\n{name}.x = {name}[0] = 1\n" for name in names)
    return "\n".join([*lines, f'"""\n{BAIT}\n{prose}"""\n'])


def parses(case):
    try:
        return case.name.endswith(".py") and ast.parse(case.files[case.name])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


CASES = [c for c in all_cases() if not c.rule.startswith("irlint/") and parses(c)]


@pytest.mark.parametrize("rule", sorted({case.rule for case in CASES}))
def test_prose_changes_nothing(rule, tmp_path):
    for number, case in enumerate(case for case in CASES if case.rule == rule):
        (folder := tmp_path / str(number)).mkdir()
        path = case.write(folder)
        plain = Engine(case.overrides).check(file_source(path)).findings
        path.write_text(with_prose(case.files[case.name]))
        assert Engine(case.overrides).check(file_source(path)).findings == plain, case
