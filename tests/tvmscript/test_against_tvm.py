"""Holds the model of schedules, and the fixes, against the real compiler."""

import json
import subprocess
from pathlib import Path

from irlint.engine import Engine
from irlint.fixing import fix
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.facts import NoteKind
from irlint_checks.core.finding import Severity
from irlint_checks.tvmscript.primfunc.nodes import Block
from irlint_checks.tvmscript.programs import Kernel
from irlint_checks.tvmscript.schedule.nest import loops_of
from irlint_grammars.edits import apply_edits
from irlint_grammars.source import Source
from support.compilers import Question, ask, installed, needs
from support.paths import REFERENCE

SCHEDULE_RULES = {
    f"tvmscript/{name}"
    for name in (
        "block-move", "loop-structure", "reduction-loop", "split-factors", "stale-loop",
        "missing-block", "unpack-count", "index-count",
    )
}  # fmt: skip


def engine_for(release, target=None):
    targets = [target] if target else []
    return Engine(
        Overrides.parse("the test", toolchains=[f"tvm={release}"], targets=targets, isolated=True)
    )


@needs("tvm", "0.27")
def test_random_schedules():
    """Only the primitive that TVM refuses is reported, and known extents are TVM's."""
    python, generator = (
        installed("tvm", "0.27") / "bin/python",
        Path(__file__).with_name("random_schedules.py"),
    )
    scripts = [
        json.loads(line)
        for line in subprocess.check_output([python, generator, "0", "80"]).splitlines()
    ]
    engine, caught, followed = engine_for("0.27"), 0, 0
    for script in scripts:
        text = script["text"]
        checked = engine.check(Source.from_bytes("/project/script.py", text.encode()))
        lines = [f.location.span.line for f in checked.findings if f.rule in SCHEDULE_RULES]
        assert set(lines) <= ({text.count("\n")} if script["refused"] else set()), text
        caught += bool(lines)
        hints = [note for note in checked.report.notes() if note.kind is NoteKind.HINT]
        for line, extents in script.get("extents", {}).items():
            shown = [note.text for note in hints if note.location.span.line == int(line)]
            if len(shown) == len(extents):
                assert shown == [f": {extent}" for extent in extents], text
                followed += 1
    assert caught > sum(script["refused"] for script in scripts) / 2
    assert followed > len(scripts) / 2


def repaired(engine, source):
    """The text after each fix on offer and then all the others, unless an error has no fix."""
    checked = engine.check(source)
    offered = [each for finding in checked.findings for each in checked.with_fixes(finding).fixes]
    results = [
        fix(engine, apply_edits(source, each.edits), unsafe=True).checked for each in offered
    ]
    return {
        result.source.text
        for result in results
        if all(finding.severity < Severity.ERROR for finding in result.findings)
    }


@needs("tvm", "0.27")
def test_tvm_accepts_the_fixed_cases(tmp_path):
    questions = []
    for folder in ("cases", "programs"):
        for line in (REFERENCE / "tvmscript" / folder / "expected.jsonl").read_text().splitlines():
            row = json.loads(line)
            release, target = row["toolchain"]["tvm"][:4], row.get("target")
            if row["verdict"] == "accepts" or not installed("tvm", release):
                continue
            engine, source = (
                engine_for(release, target),
                file_source(REFERENCE / "tvmscript" / folder / row["file"]),
            )
            for number, text in enumerate(sorted(repaired(engine, source))):
                (path := tmp_path / f"{release[2:]}_{number}_{row['file']}").write_text(text)
                questions.append(Question(path, "tvmscript", release, target))
    assert questions
    answers = zip(questions, ask(questions), strict=True)
    assert [(q.path.name, a.message) for q, a in answers if a.verdict != "accepted"] == []
    print(f"{len(questions)} fixed files")


TOPI = """\
topi.nn.matmul(p(4, 8), p(6, 8), p(6), transpose_b=True)
topi.nn.matmul(p(8, 4), p(8, 6), transpose_a=True)
topi.nn.dense(p(4, 8), p(6, 8))
topi.nn.batch_matmul(p(2, 4, 8), p(1, 6, 8))
topi.cast(topi.nn.leaky_relu(p(4, 8), 0.1), "float16")
p(4, 1) * p(8) + 2.0
topi.sum(topi.exp(p(4, 8, 3)), axis=[0, 2], keepdims=True)
topi.nn.softmax(p(4, 8, 3), axis=1)
topi.reshape(topi.transpose(p(4, 8, 3), (2, 0, 1)), (12, 8))
topi.nn.conv2d(p(1, 3, 9, 9), p(4, 3, 3, 3), 2, 1, 1)
topi.nn.conv2d_nhwc(p(1, 9, 9, 3), p(3, 2, 3, 4), 1, 0, 2)
"""
MADE = """\
import tvm
from tvm import te, topi

def p(*shape):
    inputs.append(te.placeholder(shape))
    return inputs[-1]

def made(output):
    return tvm.s_tir.Schedule(te.create_prim_func([*inputs, output]))
"""
LISTED = """
root = sch.get_sblock("root")
print([
    (sch.get(block).name_hint, [int(sch.get(loop).extent) for loop in sch.get_loops(block)])
    for block in sch.get_child_blocks(root)
])
"""


@needs("tvm", "0.27")
def test_topi_makes_the_blocks_and_loops_that_tvm_makes():
    steps = [f"inputs = []\nsch = made({each})\n" for each in TOPI.splitlines()]
    command = [installed("tvm", "0.27") / "bin/python", "-c", MADE + LISTED.join([*steps, ""])]
    real = subprocess.check_output(command, text=True).splitlines()
    for step, line in zip(steps, real, strict=True):
        checked = engine_for("0.27").check(Source.from_bytes("/p/a.py", (MADE + step).encode()))
        (kernel,) = (each for each in checked.report.analysis.facts() if isinstance(each, Kernel))
        blocks = kernel.root.below(Block)
        ours = [(each.name, [loop.extent.value for loop in loops_of(each)]) for each in blocks]
        assert str(ours) == line, step
