"""Every fix that is offered on the reference cases, put to the real compiler."""

import json
import os

import pytest

from irlint.fixing import fix
from irlint.project.files import file_source
from irlint_grammars.edits import apply_edits
from support.compilers import Question, ask, needs
from support.paths import REFERENCE
from support.tilelang import engine

CASES = REFERENCE / "tilelang/cases"
SETUP = "0.1.16", "sm_80"


@needs("tilelang", SETUP[0])
@pytest.mark.skipif(not os.environ.get("IRLINT_SLOW"), reason="takes minutes; set IRLINT_SLOW=1")
def test_each_offered_fix_compiles(tmp_path):
    rows = map(json.loads, (CASES / "expected.jsonl").read_text().splitlines())
    checker, fixed = engine(*SETUP), {}
    for name in sorted({row["file"] for row in rows}):
        checked = checker.check(file_source(CASES / name))
        for offer in (f for finding in checked.findings for f in checked.with_fixes(finding).fixes):
            # A file may have further faults, which get their own first fix.
            text = fix(
                checker, apply_edits(checked.source, offer.edits), unsafe=True
            ).checked.source
            path = tmp_path / f"{len(fixed)}_{name}"
            path.write_text(text.text)
            fixed[path] = offer.title
    answers = ask([Question(path, "tilelang", *SETUP) for path in fixed])
    print(f"{len(fixed)} fixes")
    pairs = zip(fixed.items(), answers, strict=True)
    assert len(fixed) > 20
    assert [(p.name, title, a.message) for (p, title), a in pairs if a.verdict != "accepted"] == []
