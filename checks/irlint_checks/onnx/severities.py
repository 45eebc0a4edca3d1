"""How much an invalid model matters, given that not every tool refuses it."""

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Setup
from irlint_checks.core.toolchains import version


def checker_severity(setup: Setup) -> Severity:
    """irlint installs `onnx` itself, so having it says nothing: it counts only when it is named."""
    return Severity.ERROR if setup.selection.requested else Severity.WARNING


def runtime_severity(setup: Setup, since: str = "0", *, checked: bool = True) -> Severity:
    """For what onnxruntime refuses from a release on, and a compiler may let through.

    `checked` says whether `onnx.checker` rejects it as well.
    """
    back_ends = setup.selection.back_ends
    if not back_ends or (checked and setup.selection.requested):
        return Severity.ERROR
    if runtime := back_ends.get("onnxruntime"):
        deciding = runtime.releases[-1 if runtime.named else 0]
        if deciding.version >= version(since):
            return Severity.ERROR
    return Severity.WARNING


def is_left_to_runtime(setup: Setup) -> bool:
    """Whether onnxruntime is what the user has, so that its own leniency counts."""
    return "onnxruntime" in setup.selection.back_ends and not setup.selection.requested
