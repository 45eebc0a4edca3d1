"""Edits a recorded library at random, and holds irlint's errors against the real compiler.

python benchmarks/tilelang_library.py PROJECT --python PYTHON [--edits 110] [--seed 1] [--verbose]

PROJECT has an `irlint-values.jsonl` for the target, and PYTHON has TileLang and pytest. The work is
done on a copy, and nothing is recorded again. An edit's label comes from running the tests that
reach its file and lowering the kernels that it changed. Edits that change no kernel do not count.
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tilelang_suite.slips import CONFIGURATION, slips_in

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.roots import RECORDING
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Severity
from irlint_checks.core.hardware import device_properties, parse_target

WORKER = Path(__file__).parent / "tilelang_suite/library_worker.py"
FEW_CASES, FEW_KERNELS, ALL = 4, 3, 1000


class Library:
    def __init__(self, root, arguments):
        self.root, self.arguments, self.worker = root, arguments, None
        self.tests = {}
        for row in map(json.loads, (root / RECORDING).read_text().splitlines()):
            if "::" in row.get("from", "") and not row.get("guessed"):
                self.tests.setdefault(row["for"][0], set()).add(row["from"])
        script = "import importlib.metadata as m; print(m.version('tilelang').split('+')[0])"
        self.release = subprocess.check_output([arguments.python, "-c", script], text=True).strip()

    def findings(self, file):
        """Without their places, which an edit may move."""
        toolchains, targets = [f"tilelang={self.release}"], [self.arguments.target]
        engine = Engine(Overrides.parse("", toolchains=toolchains, targets=targets))
        found = engine.check(file_source(self.root / file)).findings
        return {(each.severity, each.rule, each.message) for each in found}

    def ask(self, file, tests, *, known=(), cases=FEW_CASES, lower=0):
        """Answers are kept, since each takes seconds."""
        target = parse_target(self.arguments.target)
        job = {"tests": sorted(tests), "known": known, "cases": cases, "lower": lower}
        question = [job, (self.root / file).read_text(), self.release, target.name]
        kept = self.arguments.answers / hashlib.sha256(json.dumps(question).encode()).hexdigest()
        if not kept.exists():
            job |= {"root": str(self.root), "file": str(self.root / file), "target": target.name}
            job |= {"max_threads": target.max_threads, "shared_bytes": target.shared_bytes}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self.worker = self.worker or subprocess.Popen([self.arguments.python, WORKER], **pipes)
            job |= {"device": device_properties(target), "anywhere": lower == ALL}
            print(json.dumps(job), file=self.worker.stdin, flush=True)
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(json.loads(self.worker.stdout.readline())))
        return json.loads(kept.read_text())

    def outcome(self, file, edited):
        """The outcome and what was said, or None for an edit that does not count."""
        path, tests = self.root / file, self.tests[file]
        original, before = path.read_text(), self.findings(file)
        known = self.ask(file, tests)["digests"]
        path.write_text(edited)
        new = sorted(self.findings(file) - before, reverse=True)
        severity = new[0][0] if new else Severity.INFO
        answer = self.ask(file, tests, known=known, lower=FEW_KERNELS)
        if severity is Severity.ERROR and not answer["error"]:
            answer = self.ask(file, tests, known=known, cases=ALL, lower=ALL)
        path.write_text(original)
        if self.findings(file) != before:
            return "not cleared by undoing", new
        if answer["error"]:
            if self.ask(file, [answer["test"]], lower=ALL)["error"]:
                return None  # it failed before the edit too
            names = {Severity.ERROR: "error", Severity.WARNING: "warning"}
            return f"rejected, {names.get(severity, 'missed')}", [answer["error"], *new[:1]]
        if severity is Severity.ERROR:
            return "false error", new
        return ("accepted", new) if answer["digests"] else None


def edits(library, chance):
    """One in three is to a configuration. The kinds of the others are equally likely."""
    by_kind = {}
    for file in sorted(library.tests):
        text = (library.root / file).read_text()
        for slip in slips_in(text):
            by_kind.setdefault(slip.kind, {}).setdefault(file, []).append((text, slip))
    others = sorted(by_kind.keys() - {CONFIGURATION})
    while True:
        is_setting = CONFIGURATION in by_kind and chance.random() < 1 / 3
        files = by_kind[CONFIGURATION if is_setting else chance.choice(others)]
        file = chance.choice(sorted(files))
        text, slip = chance.choice(files[file])
        choice = chance.choice(slip.choices)
        yield file, slip, choice, slip.applied(text, choice)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("--python", required=True)
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--edits", type=int, default=110)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--answers", type=Path, default=Path(".verdict_cache/library").absolute())
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IRLINT_CACHE_DIR"] = f"{folder}/cache"
        root = shutil.copytree(arguments.project, Path(os.path.realpath(folder)) / "copy")
        library = Library(root, arguments)
        for file, slip, choice, edited in edits(library, random.Random(arguments.seed)):
            if result := library.outcome(file, edited):
                counts[result[0]] += 1
                if arguments.verbose:
                    where = f"{file}:{slip.node.lineno} {slip.kind} to {choice}"
                    print(f"{result[0]}: {where}: {result[1]}", flush=True)
            if counts.total() == arguments.edits:
                break
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
