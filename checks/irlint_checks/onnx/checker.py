"""How much it matters that `onnx.checker` rejects something which back ends accept."""

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Setup


def checker_severity(setup: Setup) -> Severity:
    """irlint installs `onnx` itself, so having it says nothing: it counts only when it is named."""
    return Severity.ERROR if setup.selection.requested else Severity.WARNING
