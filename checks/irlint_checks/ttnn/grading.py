"""Whether the operands of an operation have known shapes."""

from __future__ import annotations

from irlint_checks.core.coverage import Grade
from irlint_checks.evaluator.values import Unknown, as_ints
from irlint_checks.python.grading import grade
from irlint_checks.ttnn.explain import spelt
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.operators.results import takes_tensor
from irlint_checks.ttnn.values.tensor import Tensor


def grade_of(op: Operation) -> Grade:
    missing, guessed = [], []
    for name, (value, site) in op.arguments.items():
        for each in (not isinstance(value, Tensor) and value.items()) or (value,):
            if isinstance(each, Tensor) and as_ints(each.shape) is not None:
                guessed += [spelt(site) or name] * each.guessed
            elif isinstance(each, Tensor) or (isinstance(each, Unknown) and takes_tensor(op, name)):
                missing.append(spelt(site) or name)
    missing += [] if op.call.complete or op.operands else ["its arguments"]
    return grade(op, op.site, (*missing, *guessed), has_sizes=not missing)
