"""Each fix that is offered on the reference cases gives a program that the mock mesh runs."""

import json

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_grammars.edits import apply_edits
from support.compilers import Question, ask, needs
from support.paths import REFERENCE


def fixed_programs(folder):
    """Each distinct text that one fix gives, with its target and a name."""
    for line in (folder / "expected.jsonl").read_text().splitlines():
        row = json.loads(line)
        if row["verdict"] != "accepts":
            toolchains = [f"ttnn={row['toolchain']['ttnn']}"]
            engine = Engine(Overrides.parse("the case", toolchains=toolchains, isolated=True))
            checked = engine.check(source := file_source(folder / row["file"]))
            for fix in (fix for each in checked.findings for fix in checked.with_fixes(each).fixes):
                text = apply_edits(source, fix.edits).text
                yield (text, row.get("target")), f"{row['file']}: {fix.title}"


@needs("ttnn")
def test_fixed_cases_run(tmp_path):
    programs = dict(fixed_programs(REFERENCE / "ttnn/cases"))
    questions = []
    for index, (text, target) in enumerate(programs):
        (path := tmp_path / f"fixed_{index}.py").write_text(text)
        questions.append(Question(path, "ttnn", target=target))
    answers = dict(zip(programs.values(), ask(questions), strict=True))
    assert len(answers) > 20
    assert {
        name: each.message for name, each in answers.items() if each.verdict != "accepted"
    } == {}
