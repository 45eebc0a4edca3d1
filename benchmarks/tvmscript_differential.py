"""Compares irlint with the real TVM on edited tutorials and models.

TVM is a copy of apache/tvm, and MLC_LLM one of mlc-ai/mlc-llm. A rejection counts as predicted by
an error that the program did not have before. An undefined name or a failed assertion of the
program's own is no verdict of TVM's, and nor is its silence on a fault that shows at run time.
"""

import argparse
import ast
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from oracle import Oracle
from splicing import applied
from tvmscript_suite.slips import slips
from tvmscript_suite.subjects import models, scripts

from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Severity
from irlint_checks.tvmscript.relax.results import Result
from irlint_grammars.python.imports import meaning_of, meanings_in
from irlint_grammars.python.index import dotted_name
from irlint_grammars.source import Source

AT_RUN_TIME = {
    f"tvmscript/{name}"
    for name in (
        "out-of-bounds",
        "too-many-threads",
        "thread-extent-mismatch",
        "unknown-thread",
        "call-tir",
    )
}


def outcome(answer, findings):
    worst = max((finding.severity for finding in findings), default=Severity.INFO)
    if answer.get("timeout") or answer.get("is_pythons"):
        return "no verdict"
    if "error" in answer:
        return ("missed", "warned", "predicted")[worst]
    if worst is Severity.ERROR and all(
        f.rule in AT_RUN_TIME for f in findings if f.severity is worst
    ):
        return "fails at run time"
    return ("accepted", "accepted with a warning", "false error")[worst]


def edited(subjects, oracle, options):
    before = {each: {f.message for f in each.check(oracle.version)} for each in subjects}
    counts, chance, seen = Counter(), random.Random(options.seed), set()
    while counts.total() - counts["no verdict"] < options.count:
        subject = chance.choice(subjects)
        kind, choices = chance.choice(sorted(slips(subject.text, chance).items()))
        node, new = chance.choice(choices)
        if (text := applied(subject.text, node, new)) in seen:
            continue
        seen.add(text)
        subject.edited.write_text(text)
        findings = [f for f in subject.check(oracle.version) if f.message not in before[subject]]
        counts[result := outcome(answer := subject.run(oracle), findings)] += 1
        subject.edited.write_text(subject.text)
        if result not in ("accepted", "predicted", "no verdict"):
            line = text.splitlines()[node.lineno - 1].strip()[:150]
            said = [f"{f.location.span.line}: {f.message}" for f in findings[:2]]
            edit = f"{subject.edited.name}:{node.lineno} {kind} `{line}`"
            print(f"{result}: {edit} | {answer.get('error')} | {said}", flush=True)
    share = counts["predicted"] / max(sum(counts[k] for k in ("predicted", "warned", "missed")), 1)
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print(f"{share:.1%} of the rejections are errors; {counts['false error']} false errors")
    return int(bool(counts["false error"]) or share < 0.8)


def known_results(subject, release):
    """Of the calls into `nn` that the model's file has, and those of its layers and tensors."""
    engine = Engine(Overrides.parse("", toolchains=[f"tvm={release}"], isolated=True))
    driver = subject.script.read_text().partition("\n")[2]
    source = Source.from_bytes(str(subject.edited), (subject.text + driver).encode())
    meanings, last = meanings_in(source), len(subject.text.splitlines())
    calls = {
        (node.lineno, node.col_offset): False
        for node in ast.walk(ast.parse(subject.text))
        if isinstance(node, ast.Call)
        and meaning_of(dotted_name(node.func), meanings).startswith("tvm.relax.frontend.nn")
    }
    for fact in engine.check(source).report.analysis.facts():
        if isinstance(fact, Result) and fact.site.location.path == source.path:
            place = (fact.site.node.lineno, fact.site.node.col_offset)
            if isinstance(fact.site.node, ast.Call) and place[0] <= last:
                calls[place] = calls.get(place) or fact.sizes is not None
    return f"{sum(calls.values())} of {len(calls)} calls have a known result"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tvm", type=Path)
    parser.add_argument("mlc_llm", type=Path)
    parser.add_argument("--python", required=True, help="with apache-tvm")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="a folder for TVM's answers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, worker = Path(scratch), Path(__file__).with_name("tvmscript_suite") / "worker.py"
        (folder / "pyproject.toml").touch()
        oracle = Oracle([options.python, worker], "apache-tvm", options.cache or folder / "answers")
        subjects = [*scripts(options.tvm, folder, oracle), *models(options.mlc_llm, folder)]
        for subject in subjects:
            lines = len(subject.text.splitlines())
            print(f"{subject.edited.name}: {lines} lines {subject.run(oracle) or ''}", flush=True)
            if subject.script != subject.edited:
                print(f"  {known_results(subject, oracle.version)}")
        return edited([each for each in subjects if not each.run(oracle)], oracle, options)


if __name__ == "__main__":
    sys.exit(main())
