"""Edits real kernels at random, and compares irlint with the real compiler.

EXAMPLES is the `examples` folder of TileLang's source distribution, and each PROJECT has a
recording. By default a kernel's body gets one slip: a statement dropped or moved, or another
buffer, index, axis, shape, scope or dtype. With `--retune`, its threads, tiles or stages change.

A variant counts as rejected if it fails to lower, or if the lowered kernel exceeds the target's
threads or shared memory. If it lowers although irlint gives an error, nvcc has the last word. A
variant does not count if it builds the same kernel as the original, trips the project's own
`assert`, or takes more than a minute. The compiler's verdicts are kept in the cache folder.
"""

import argparse
import random
import shutil
import sys
from collections import Counter
from functools import cache, partial
from pathlib import Path

from tilelang_suite import subjects
from tilelang_suite.checking import check
from tilelang_suite.compiler import Compiler
from tilelang_suite.slips import CONFIGURATION, slips_in
from tilelang_suite.variants import vary

from irlint_checks.core.finding import Severity

GOAL = 0.85


def with_slip(text, chance):
    """Each kind of slip is equally likely."""
    slips = [each for each in slips_in(text) if each.kind != CONFIGURATION and each.choices]
    if not slips:
        return text, None
    kind = chance.choice(sorted({each.kind for each in slips}))
    slip = chance.choice([each for each in slips if each.kind == kind])
    return slip.applied(text, chance.choice(slip.choices)), f"{kind} on line {slip.node.lineno}"


class Trials:
    def __init__(self, options):
        self.options, self.folder = options, options.cache.resolve()
        self.compiler = Compiler(options.python, self.folder / "verdicts")
        paths = sorted(options.examples.resolve().rglob("*.py"))
        self.corpora = {
            "examples": [
                cache(partial(subjects.example, path, self.compiler))
                for path in paths
                if "T.Kernel(" in path.read_text()
            ]
        }
        for root in (each.resolve() for each in options.projects):
            self.corpora[root.name] = [lambda s=s: s for s in subjects.recorded(root)]

    def written(self, subject, name, text):
        """Beside copies of the folders that it imports from, where irlint finds them too."""
        home = next(each for each in subject.folders if each.exists())
        if not (folder := self.folder / f"{home.parent.name}-{home.name}").exists():
            shutil.copytree(home, folder, ignore=shutil.ignore_patterns(".*", "*.jsonl", "test*"))
        (path := folder / f"{subject.name}_{name}.py").write_text(text)
        return path

    def findings(self, path):
        found = check(path, self.compiler.version, self.options.target).findings
        return [each for each in found if each.severity > Severity.INFO]

    def outcome(self, subject, chance, name):
        """None for a variant that does not count."""
        judge = partial(self.compiler.judge, name=self.options.target, folders=subject.folders)
        original = self.written(subject, "original", subject.text)
        if not (known := judge(original).get("digests")):
            return None
        text, change = (vary if self.options.retune else with_slip)(subject.text, chance)
        path = self.written(subject, name, text)
        verdict = judge(path, known=known)
        if verdict.keys() & {"timeout", "own_assertion"} or verdict.get("digests") == known:
            return None
        before = {each.message for each in self.findings(original)}
        found = [
            e
            for e in self.findings(path)
            if e.severity is Severity.ERROR or e.message not in before
        ]
        severity = max((each.severity for each in found), default=Severity.INFO)
        if severity is Severity.ERROR and "error" not in verdict:
            verdict = judge(path, nvcc=True)
        names = ("predicted", "warned", "missed") if "error" in verdict else _ACCEPTED
        result = names[(Severity.ERROR, Severity.WARNING, Severity.INFO).index(severity)]
        if self.options.verbose and result not in ("predicted", "accepted"):
            said = verdict.get("error") or "; ".join(each.message for each in found)
            print(
                f"{result}: {path.relative_to(self.folder)}, {change}: {said[:200]!r}", flush=True
            )
        return result


_ACCEPTED = ("false error", "accepted with a warning", "accepted")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("examples", type=Path, metavar="EXAMPLES")
    parser.add_argument("projects", type=Path, nargs="*", metavar="PROJECT")
    parser.add_argument("--python", required=True, help="an interpreter that has TileLang")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--retune", action="store_true")
    parser.add_argument("--cache", type=Path, default=Path("build/tilelang"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--verbose", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    trials = Trials(options)
    pool = [(corpus, make) for corpus, makers in trials.corpora.items() for make in makers]
    counts, number = {corpus: Counter() for corpus in trials.corpora}, 0
    while sum(count.total() for count in counts.values()) < options.count:
        number += 1
        chance = random.Random(name := f"{options.seed}_{number}")
        corpus, make = chance.choice(pool)
        if (subject := make()) and (result := trials.outcome(subject, chance, name)):
            counts[corpus][result] += 1
    print(f"{options.count} variants on TileLang {trials.compiler.version} for {options.target}")
    for corpus, count in counts.items():
        print(f"{corpus}: " + ", ".join(f"{n} {result}" for result, n in sorted(count.items())))
    total = sum(counts.values(), Counter())
    share = total["predicted"] / max(total["predicted"] + total["warned"] + total["missed"], 1)
    print(f"{share:.1%} of the rejections are errors; {total['false error']} false errors")
    return int(share < GOAL or total["false error"] > 0)


if __name__ == "__main__":
    sys.exit(main())
