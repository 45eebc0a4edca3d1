"""Whether a reduction can be done in parts, as `rfactor` and a reduction across threads need."""

from __future__ import annotations

import math

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value, as_str
from irlint_checks.tensors.dtypes import LARGEST_FLOATS
from irlint_checks.tvmscript.primfunc.buffers import Load
from irlint_checks.tvmscript.primfunc.expressions import Expr
from irlint_checks.tvmscript.primfunc.nodes import Block, Init, Statement
from irlint_checks.tvmscript.refusals import REDUCTION_LOOP
from irlint_checks.tvmscript.schedule.nest import label


def check_reducer(block: Block, how: str, site: Site) -> None:
    """TVM knows a reducer by its first value as well as by its operator."""
    match block.body:
        case [Init(body=[Statement(stored=Value() as first)]), Statement(stored=Expr() as step)]:
            update = block.body[1]
        case _:
            return
    dtype = str(update.accesses[-1].buffer.dtype)
    largest = LARGEST_FLOATS.get(dtype)
    identities = {
        "+": (0, "0"),
        "max": (largest and -largest, f'T.min_value("{dtype}")'),
        "min": (largest, f'T.max_value("{dtype}")'),
    }
    number, written = identities.get(step.op, (None, ""))
    if number is not None and _differs(first, number):
        message = f"{label(block)} can be reduced {how} only if its `T.init` stores `{written}`"
        REDUCTION_LOOP.note(site, message, first)


def _differs(value: Value, number: float) -> bool:
    if isinstance(value, Expr) and value.op == "cast" and as_str(value.operands[0]):
        return as_str(value.operands[0]) in ("inf", "-inf")
    if isinstance(value, Const) and isinstance(value.value, (int, float)):
        return not math.isclose(max(-1e300, min(value.value, 1e300)), number, rel_tol=1e-5)
    return isinstance(value, Load)
