"""Regenerates the table of the forms that onnxruntime, TVM or RKNN refuses.

usage: python scripts/onnx_forms.py onnxruntime|tvm|tvm_results|rknn CACHE RELEASE=PYTHON...

Each operator has a small model, in which one thing at a time is changed: the type, the rank, the
opset, an attribute, an operand. If the model works and a variation does not, the change is the
cause, but for those pairs of changes that work again. If the model itself fails, the operator is
refused in all forms but those that worked.

`tvm_results` is the table of the forms that TVM builds and computes wrongly. There a model counts
only if onnxruntime and ONNX's reference implementation agree on its results.

The releases come oldest first. Those between the ends are run only where the ends differ. For RKNN,
which is slow, so is the oldest on the variations that the newest takes. CACHE is a folder that
keeps the answers.
"""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy
from onnx_probes import feed, probes
from onnx_variations import agreed_results, variations

from irlint_checks.core.releases import Measured
from irlint_checks.onnx.back_ends.probed import PROBED
from irlint_checks.onnx.back_ends.traits import traits
from irlint_checks.onnx.graph.infer import infer
from irlint_checks.onnx.graph.link import Linker
from irlint_grammars.onnx.forms import read_model
from irlint_grammars.source import Source

HERE = Path(__file__).absolute().parent
sys.path.append(str(HERE.parent / "benchmarks"))
from oracle import Oracle  # noqa: E402

PACKAGES = {"onnxruntime": "onnxruntime", "tvm": "apache-tvm", "rknn": "rknn-toolkit2"}
OTHER_RULES = re.compile(
    "^NotImplemented: .*Could not find an implementation|onnx opset|IR version"
    "|is not a registered|No Op registered"
    "|is under development|not supported for frontend|input shape .* is not support"
)
"""Faults that are not about a form."""
OTHER_TYPES = ("type=float16", "type=int32")
FURTHER = probes("onnx_probes.txt")
TAKEN, REFUSED = "taken", "refused"


def models():
    """For each operator, by form, a model and its inputs. The empty form is its own model."""
    written = probes("tpu_mlir_probes.txt")
    written = {name: each for name, each in written.items() if "/" not in name}
    written |= FURTHER
    found = {}
    for name, (model, _) in sorted(written.items()):
        op, _, form = name.partition("/")
        own = found.setdefault(op, {})
        assert set(form.split()) <= traits_of(model, op), name
        own[form] = model, feed(model)
        for trait, varied, inputs in variations(model, op) if not form and "." not in op else ():
            if trait in traits_of(varied, op) - traits_of(model, op):
                own[trait] = varied, inputs
    return found


def traits_of(model, op):
    source = Source.from_bytes("/probe.onnx", model.SerializeToString())
    linked = Linker(read_model(source), lambda path: None).link()
    infer(linked, {})
    return traits(next(each for each in linked.nodes if each.op == op))


def outcome(oracle, probe, folder):
    path = folder / "probe.onnx"
    path.write_bytes(probe[0].SerializeToString())
    numpy.savez(f"{path}.npz", **probe[1])
    if oracle.command[-1] == "tvm_results":
        return compared(oracle, probe, path)
    answer = oracle.judge(path)
    if "error" not in answer:
        return None if answer else TAKEN
    return None if OTHER_RULES.search(answer["error"]) else REFUSED


def compared(oracle, probe, path):
    if (expected := agreed_results(*probe)) is None:
        return None
    numpy.savez(f"{path}.results.npz", *expected)
    answer = oracle.judge(path)
    return REFUSED if "other results" in answer.get("error", "") else None if answer else TAKEN


def refused_forms(outcomes):
    """Of one operator on one release."""
    if outcomes[""] == REFUSED:
        taken = sorted({form.split()[0] for form, each in outcomes.items() if each == TAKEN})
        return [" ".join(f"!{trait}" for trait in taken)]
    return [form for form, each in outcomes.items() if (each, outcomes[""]) == (REFUSED, TAKEN)]


def narrowed(form, op, base, judge):
    """With the exceptions that a second change shows. One for a type keeps it to its own type."""
    exceptions, usual = [], traits_of(base, op)
    for trait, model, inputs in variations(base, op, form):
        is_worth_trying = not trait.startswith(("rank=", "type=")) or trait in OTHER_TYPES
        is_pair = is_worth_trying and trait != form and {trait, form} <= traits_of(model, op)
        if is_pair and trait not in usual and judge((model, inputs)) == TAKEN:
            own = next(each for each in usual if each.startswith("type="))
            exceptions.append(own if trait.startswith("type=") else f"!{trait}")
    return " ".join(dict.fromkeys((form, *exceptions)))


def spared(form, outcomes):
    """With an exception for each model that has this form and more, and worked."""
    own = set(form.split())
    wider = [set(other.split()) for other, each in outcomes.items() if each == TAKEN]
    return [f"!{min(other - own)}" for other in wider if own and own < other]


def measured(forms, oracles, folder, *, is_slow):
    """By release, the outcome of each form."""
    *older, newest = oracles
    found = {newest: {form: outcome(oracles[newest], each, folder) for form, each in forms.items()}}
    for release in older:
        oldest = found.get(older[0])
        skipped = {
            form
            for form, then in found[newest].items()
            if (oldest[form] == then if oldest else is_slow and form and then == TAKEN)
        }
        found[release] = {
            form: found[newest][form]
            if form in skipped
            else outcome(oracles[release], each, folder)
            for form, each in forms.items()
        }
    return found


def main(name, cache, *pairs):
    back_end, _, table = name.partition("_")
    oracles = {
        release: Oracle([python, HERE / "onnx_oracle.py", name], PACKAGES[back_end], cache)
        for release, python in (pair.split("=", 1) for pair in pairs)
    }
    releases, every = Measured(list(oracles)), models()
    lines = [f"# Written by scripts/onnx_forms.py, from {sum(map(len, every.values())):,} models."]
    lines.append(f"operator\tform\t{' '.join(oracles)}")
    with tempfile.TemporaryDirectory() as scratch:
        for op, forms in every.items():
            refusing = {}
            outcomes = measured(forms, oracles, Path(scratch), is_slow=name == "rknn")
            for release, found in outcomes.items():
                for form in [PROBED] * bool(found[""]) + refused_forms(found):
                    refusing.setdefault(form, []).append(release)
            for form, some in refusing.items():
                is_varied = form in forms and form and f"{op}/{form}" not in FURTHER
                judge = partial(outcome, oracles[some[-1]], folder=Path(scratch))
                final = narrowed(form, op, forms[""][0], judge) if is_varied else form
                final = " ".join((final, *spared(form, outcomes[some[-1]])))
                lines.append(f"{op}\t{final}\t{releases.write(some)}")
            print(op, *(f"[{form}]" for form in refusing if form != PROBED), flush=True)
    data = HERE.parent / "checks/irlint_checks/onnx/back_ends" / back_end / "data"
    data.mkdir(parents=True, exist_ok=True)
    (data / f"{table or 'forms'}.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
