"""An instance of a kernel in a few words: its values, threads, shared memory and registers."""

from __future__ import annotations

from irlint_checks.core.coverage import Figures
from irlint_checks.core.hardware import Target, parse_target
from irlint_checks.core.rule import Setup
from irlint_checks.core.selection import Selection
from irlint_checks.core.wording import by, size
from irlint_checks.evaluator.values import Const, as_int, as_ints
from irlint_checks.evaluator.values.provenance import literals
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.memory import dynamic_shares, static_peak, total
from irlint_checks.tilelang.passes.registers import peak
from irlint_checks.tilelang.rule_kinds import is_meant_for

ANY_TARGET = parse_target("sm_80")
_MAX_VALUES = 6


def figures_of(kernel: Kernel, selection: Selection) -> Figures:
    """Shared memory is counted as its rule counts it, where it comes nearest to the limit."""
    selection = selection.for_target(kernel.target or kernel.trail.premises.target)
    named = [target for target in selection.targets if is_meant_for(kernel, target)]
    needs = {target: _shared(kernel, target, selection) for target in named or (ANY_TARGET,)}
    loads = {target: needed / (target.shared_bytes or 1) for target, needed in needs.items()}
    target = max(loads, key=loads.__getitem__)
    parts = [f"{by(threads)} threads"] if (threads := as_ints(kernel.threads)) else []
    if needs[target]:
        whole = all(buffer.bytes for buffer in kernel.buffers if buffer.is_shared)
        limit = f" of {size(target.shared_bytes)}" if named and target.shared_bytes else ""
        where = f" on {target.name}" if len(named) > 1 else ""
        parts.append(f"{'' if whole else 'at least '}{size(needs[target])}{limit} shared{where}")
    if target.family == "cuda" and (pressure := peak(kernel, target)) and pressure.registers:
        parts.append(f"{pressure.registers}+ regs")
        loads[target] += pressure.registers / pressure.limit
    if kernel.on_trial:
        # It stands for an autotuner's list, which may well hold entries that do not fit.
        return Figures(f"autotuned, first with {_values(kernel)}", parts[0] if threads else "", -1)
    return Figures(_values(kernel), " · ".join(parts), loads[target])


def _shared(kernel: Kernel, target: Target, selection: Selection) -> int:
    setups = (Setup(selection, release, target) for release in selection.choice.releases)
    dynamic = max(total(dynamic_shares(kernel, target, setup)) for setup in setups)
    return dynamic + total(kernel.derive(static_peak))


def _values(kernel: Kernel) -> str:
    """Its first tensor's dtype, and the values that its tiles and stages are made of."""
    stages = [loop.options["num_stages"] for loop in kernel.loops if loop.stages]
    extents = [extent for buffer in kernel.buffers for extent in buffer.shape or ()]
    used = {literal.site for literal in literals(*extents, *stages)}
    named = [
        f"{name}={value.value}"
        for name, value in kernel.instance.items()
        if isinstance(value, Const) and as_int(value) is not None
        if any(literal.site in used for literal in literals(value))
    ]
    first = next((each.dtype for each in kernel.parameters if isinstance(each, Buffer)), None)
    shown = named[:_MAX_VALUES] + ["…"] * (len(named) > _MAX_VALUES)
    return ", ".join([*filter(None, [first and first.name]), *shown])
