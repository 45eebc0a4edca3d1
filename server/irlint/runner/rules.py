"""What `irlint validate` reports, in every domain.

These are not in the catalog, so they cannot be ignored: a silenced rejection would read as a pass.
"""

from typing import NamedTuple

from irlint_checks.catalog import DOMAINS, check_selector, load_rule
from irlint_checks.core.finding import Severity

SUMMARIES = {
    "rejected": "The real toolchain refused the file, or crashed on it.",
    "failed-run": "The file compiled, but failed or crashed when `--run` ran it.",
    "wrong-output": "The file compiled, but to code that does not do what the file says.",
    "compiler-warning": "The real toolchain compiled the kernel, and warned of this.",
    "register-spill": "The kernel needs more registers than a thread has, which makes it slow.",
    "ran": "`--run` succeeded; the message gives the device and the time taken.",
}
_SEVERITIES = {
    "ran": Severity.INFO, "compiler-warning": Severity.WARNING, "register-spill": Severity.WARNING,
}  # fmt: skip


class ResultRule(NamedTuple):
    """Documented as a `Rule` is."""

    summary: str
    page: str
    severity: Severity


def result_rule(name: str) -> ResultRule | None:
    domain, _, fault = name.partition("/")
    if domain not in DOMAINS or fault not in SUMMARIES:
        return None
    page = f"{SUMMARIES[fault]}\n\nOnly `irlint validate` reports this, and it cannot be ignored."
    return ResultRule(SUMMARIES[fault], page, _SEVERITIES.get(fault, Severity.ERROR))


def page_of(name: str) -> str:
    """For any name that a finding can have. May raise `UsageError`."""
    return f"# {name}\n\n{(result_rule(name) or load_rule(check_selector(name))).page}"
