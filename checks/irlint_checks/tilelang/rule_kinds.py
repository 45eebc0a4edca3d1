"""What the rules about kernels share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, wraps

from irlint_checks.core.finding import Severity
from irlint_checks.core.hardware import Target
from irlint_checks.core.rule import Fault, Rule, Setup
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.layout_steps import steps_of
from irlint_checks.tilelang.passes.layouts import Cause, Failure, infer
from irlint_checks.tilelang.passes.warps import SEARCHES_SINCE, search_matters

Check = Callable[[Kernel, Setup], Iterable[Fault]]
_GPUS = (None, "cuda", "rocm")
_SIZE_RULES: list[Rule] = []


def kernel_rule(name: str, severity: Severity = Severity.ERROR) -> Callable[[Check], Rule]:
    """Declares a rule about how a kernel is written, whatever its sizes."""

    def declare(check: Check) -> Rule:
        once = wraps(check)(lambda kernel, setup: _distinct(check(kernel, setup)))
        return Rule(name, severity, Kernel, once, check.__module__)

    return declare


def size_rule(name: str, severity: Severity = Severity.ERROR) -> Callable[[Check], Rule]:
    """Declares a rule whose verdict changes when a kernel is retuned.

    These are the rules that the search for a fix must satisfy, and that judge an autotuner's list.
    """

    def declare(check: Check) -> Rule:
        @wraps(check)
        def unless_on_trial(kernel: Kernel, setup: Setup) -> Iterable[Fault]:
            return () if kernel.on_trial else _distinct(check(kernel, setup))

        _SIZE_RULES.append(Rule(name, severity, Kernel, unless_on_trial, check.__module__))
        return _SIZE_RULES[-1]

    return declare


@cache
def size_rules() -> Sequence[Rule]:
    from irlint_checks.catalog import load_rule, rule_names

    for name in rule_names("tilelang"):
        load_rule(name)
    return sorted((r for r in _SIZE_RULES if r.severity is Severity.ERROR), key=lambda r: r.name)


def gpu(kernel: Kernel, setup: Setup) -> Target | None:
    """The target, unless it is no CUDA or ROCm device, or the kernel is not meant for it."""
    return setup.target if is_meant_for(kernel, setup.target) else None


def is_unasked_rocm(kernel: Kernel, setup: Setup) -> bool:
    """Most kernels are tuned for NVIDIA alone, so a fault of ROCm's own is told only on request."""
    asked = setup.selection.targets or setup.selection.among or kernel.family
    return not asked and setup.target.family == "rocm"


def is_meant_for(kernel: Kernel, target: Target) -> bool:
    fits = target.family in _GPUS and kernel.family in (None, target.family)
    return fits and all(holds(target) for holds in kernel.conditions)


def has_threads(kernel: Kernel, setup: Setup) -> bool:
    """Whether work is spread over a GPU's threads. It asks for the target only if it has to."""
    if kernel.family not in _GPUS:
        return False
    targets = setup.selection.possible_targets
    if all(target and target.family in _GPUS for target in targets):
        return not kernel.conditions or any(t and is_meant_for(kernel, t) for t in targets)
    return setup.target.family in _GPUS


def layout_failure(kernel: Kernel, setup: Setup, cause: Cause) -> Failure | None:
    """Where layout inference fails, if that is for this cause. ROCm's layouts are not modelled."""
    if not kernel.derive(steps_of) and not kernel.all(Gemm):
        return None
    if not (target := gpu(kernel, setup)) or (kernel.all(Gemm) and target.family != "cuda"):
        return None
    found = [infer(kernel, target).failure] * 2
    if search_matters(kernel, target):
        found[False] = infer(kernel, target, searches=False).failure
    found = [each if each and each.cause is cause else None for each in found]
    if not any(found) or setup.before("0.1.8"):
        return None
    return found[found[0] is found[1] or setup.since(SEARCHES_SINCE)]


def is_checked(kernel: Kernel, setup: Setup, since: str) -> bool:
    """Whether one of the checks that TileLang makes before lowering applies."""
    return kernel.option("TL_DISABLE_PRELOWER_SEMANTIC_CHECK") is False and setup.since(since)


def _distinct(faults: Iterable[Fault]) -> Iterator[Fault]:
    """A macro or a Python loop repeats an operation, but its fault is one."""
    seen = set()
    for each in faults:
        if each.location not in seen:
            seen.add(each.location)
            yield each
