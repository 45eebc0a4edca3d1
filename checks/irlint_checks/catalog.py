"""Finds the rules: `ttnn/some-fault` is `check` in `ttnn/rules/some_fault.py`."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from irlint_checks.core.rule import Rule
from irlint_checks.core.toolchains import BACK_ENDS, TOOLCHAINS, Toolchain
from irlint_checks.core.wording import UsageError, unknown_name

DOMAINS: dict[str, Toolchain] = {
    "tilelang": TOOLCHAINS["tilelang"],
    "tvmscript": TOOLCHAINS["tvm"],
    "tuning": TOOLCHAINS["tvm"],
    "ttnn": TOOLCHAINS["ttnn"],
    "onnx": TOOLCHAINS["onnx"],
    **BACK_ENDS,
}
MODEL_DOMAINS = ("onnx", *BACK_ENDS)

OWN_DOMAIN = "irlint"
"""For findings about the use of irlint itself, which depend on no toolchain."""

SYNTAX_ERROR = f"{OWN_DOMAIN}/syntax-error"
ABOUT_UNREAD_CODE = (SYNTAX_ERROR, f"{OWN_DOMAIN}/unreadable-file", f"{OWN_DOMAIN}/fork")
"""Part of every selection of rules, since the selected ones would pass what they never saw."""

ABOUT_MISSING_CODE = (
    *("tilelang/kernel-return", "tilelang/unbound-const", "tilelang/reducer-order"),
    *("tilelang/barrier-count", "tilelang/read-before-write"),
    *("tvmscript/dataflow-output", "tvmscript/unbound-size", "tvmscript/builder-step"),
    *("tvmscript/invalid-spec", "tvmscript/device-scope"),
)
"""A later line of the same function may end their findings, so an editor lets them wait."""

IMPORTS = {
    "tilelang": "tilelang",
    "tvm.tl": "tilelang",
    "bitblas": "tilelang",
    "tvm": "tvmscript",
    "ttnn": "ttnn",
}
"""For each Python import prefix, the domain whose `model.Model` gives its names their meaning."""


def domain_names() -> tuple[str, ...]:
    return (*DOMAINS, OWN_DOMAIN)


@cache
def rule_names(domain: str | None = None) -> tuple[str, ...]:
    """The rules of one domain or of all, found without importing them."""
    if domain is None:
        return tuple(name for domain in domain_names() for name in rule_names(domain))
    folder = Path(__file__).parent.joinpath(*_package(domain).split("."), "rules")
    modules = sorted(module.name for module in pkgutil.iter_modules([str(folder)]))
    return tuple(f"{domain}/{name.replace('_', '-')}" for name in modules)


def selector_names() -> tuple[str, ...]:
    """What `--select`, `--ignore` and comments may name."""
    return (*domain_names(), *rule_names())


def check_selector(name: str) -> str:
    if name not in selector_names():
        raise UsageError(unknown_name("rule", name, selector_names()))
    return name


@cache
def load_rule(name: str) -> Rule:
    domain, _, fault = name.partition("/")
    module = f"{__package__}.{_package(domain)}.rules.{fault.replace('-', '_')}"
    rule: Rule = import_module(module).check
    return rule


def _package(domain: str) -> str:
    return "onnx.back_ends." * (domain in BACK_ENDS) + domain.replace("-", "_")
