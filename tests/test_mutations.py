"""No prefix or mutation of a valid input crashes a reader, a model, a rule or a fix.

IRLINT_MUTATIONS sets how many are tried for each domain, and IRLINT_SEED which.
"""

import os
import random
import re

import pytest

from irlint.engine import Engine
from irlint_checks.catalog import DOMAINS
from irlint_checks.overview import overviews
from irlint_grammars.source import Source
from support.cases import all_cases

COUNT = int(os.environ.get("IRLINT_MUTATIONS", 100))
SEED = os.environ.get("IRLINT_SEED", "0")
CASES = all_cases()
TOKEN = re.compile(rb'\w+|"[^"\n]*"|\S')
ODD = [b"0", b"-1", b"1", b"3", b"1.5", b"None", b"[]", b"()", b'""', b"x", b"null", b"9" * 30]


def mutated(data, dice):
    tokens = list(TOKEN.finditer(data))
    if not tokens:
        return data
    numbers = [token for token in tokens if token[0].isdigit()] or tokens
    one, other = dice.choice(dice.choice([tokens, numbers])), dice.choice(tokens)
    lines = data.splitlines(keepends=True)
    cut = dice.randrange(len(lines))
    before, after = data[: one.start()], data[one.end() :]
    return dice.choice(
        [
            data[: dice.randrange(len(data))],
            before + after,
            before + other[0] + after,
            before + dice.choice(ODD) + after,
            before + dice.choice(ODD) + after,
            before + dice.randbytes(1) + after,
            b"".join(lines[:cut] + lines[cut + 1 :]),
            b"".join([*lines[:cut], dice.choice(lines), *lines[cut:]]),
        ]
    )


def crashes(case, path, data):
    checked = Engine(case.overrides).check(Source.from_bytes(str(path), data))
    for finding in checked.findings[:2]:
        checked.with_fixes(finding)
    if checked.report:
        list(checked.report.notes())
        list(overviews(checked.report, checked.findings))
    return [notice.message for notice in checked.notices if "internal error" in notice.message]


@pytest.mark.parametrize("domain", DOMAINS)
def test_mutated_cases(domain, tmp_path):
    dice = random.Random(f"{SEED} {domain}")
    cases = [case for case in CASES if case.rule.startswith(f"{domain}/")]
    failures = {}
    for turn in range(COUNT):
        case = dice.choice(cases)
        path = case.write(tmp_path / str(turn))
        data = path.read_bytes()
        for _ in range(dice.randint(1, 2)):
            data = mutated(data, dice)
        path.write_bytes(data)
        failures |= dict.fromkeys(crashes(case, path, data), path)
    assert not failures, "\n".join(f"{path}: {what}" for what, path in failures.items())


@pytest.mark.filterwarnings("ignore")
def test_mutated_binary_models(tmp_path):
    import onnx.parser

    dice = random.Random(SEED)
    cases = [case for case in CASES if case.rule.startswith("migraphx/")]
    failures = {}
    for turn in range(COUNT):
        case = dice.choice(cases)
        data = bytearray(onnx.parser.parse_model(case.files[case.name]).SerializeToString())
        data[dice.randrange(len(data))] = dice.choice([0, 1, 127, 255, dice.randrange(256)])
        path = tmp_path / f"{turn}.onnx"
        path.write_bytes(data[: dice.choice([None, None, dice.randrange(len(data))])])
        failures |= dict.fromkeys(crashes(case, path, path.read_bytes()), path)
    assert not failures, "\n".join(f"{path}: {what}" for what, path in failures.items())
