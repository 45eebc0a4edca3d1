"""Holds irlint's errors against the real onnxruntime, on seeded edits of ONNX's operator tests.

    python benchmarks/onnx_mutants.py --python .toolchains/onnxruntime-1.32/bin/python

An error on a model that loads and runs is false, and so is a shape that differs from the real one,
since later nodes would be judged by it.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import onnx
from onnx_suite.mutants import mutants
from onnx_suite.runtime import Runtime

from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Severity
from irlint_checks.onnx.graph import Model
from irlint_grammars.source import Source


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--python", default=sys.executable, help="one that has onnxruntime")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for one model of each disagreement")
    arguments = parser.parse_args()
    runtime = Runtime(arguments.python)
    toolchains = [f"onnxruntime={runtime.version}"]
    engine = Engine(Overrides.parse("the benchmark", toolchains=toolchains, isolated=True))
    totals, kinds = Counter(), Counter()
    for number, (model, feed) in enumerate(mutants(arguments.count, arguments.seed)):
        data = model.SerializeToString()
        shapes = runtime.run(data, feed)
        checked = engine.check(Source.from_bytes("/mutant.onnx", data))
        errors = [finding for finding in checked.findings if finding.severity is Severity.ERROR]
        totals["refused" if shapes is None else "run", bool(errors)] += 1
        for kind in () if shapes is None else disagreements(model, checked, errors, shapes):
            kinds[kind] += 1
            if arguments.keep and kinds[kind] == 1:
                text = f"# {kind}\n# real shapes: {shapes}\n{onnx.printer.to_text(model)}\n"
                arguments.keep.mkdir(parents=True, exist_ok=True)
                (arguments.keep / f"{number}.onnxtxt").write_text(text)
    runtime.close()
    for kind, count in sorted(kinds.items()):
        print(f"{count:5}  {kind}")
    ran, refused = (totals[word, True] + totals[word, False] for word in ("run", "refused"))
    wrong = sum(count for kind, count in kinds.items() if kind.endswith("another shape"))
    print(f"onnxruntime {runtime.version} runs {ran:,} models and refuses {refused:,}.")
    print(f"False errors: {totals['run', True]:,}. Wrong shapes: {wrong:,}.")
    print(f"Refusals with an error: {totals['refused', True]:,}.")


def disagreements(model, checked, errors, shapes):
    op = model.graph.node[0].op_type
    for error in errors[:1]:
        reason = error.message.partition("]: ")[2] or error.message
        yield f"{op} {error.rule}: " + re.sub(r"\w*\[.*?\]|-?\d+", "_", reason)[:110]
    [main] = (fact.main for fact in checked.report.analysis.facts() if isinstance(fact, Model))
    for value, real in zip(main.outputs, shapes, strict=True) if not errors else ():
        if None not in (value.shape, real) and (
            len(value.shape) != len(real)
            or any(isinstance(a, int) and a != b for a, b in zip(value.shape, real, strict=True))
        ):
            yield f"{op} has another shape"
            return


if __name__ == "__main__":
    main()
