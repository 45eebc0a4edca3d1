"""Checks a file as `irlint check --isolated` does, and keeps the facts within reach."""

from functools import cache

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides


def check(path, version, *targets):
    return engine(version, targets).check(file_source(path))


@cache
def engine(version, targets):
    toolchains = [f"tilelang={version}"]
    return Engine(Overrides.parse("", toolchains=toolchains, targets=targets, isolated=True))
