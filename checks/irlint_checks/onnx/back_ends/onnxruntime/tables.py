"""What each release of onnxruntime has, from the tables that its own builds gave."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from irlint_checks.core.data import read_rows
from irlint_checks.core.releases import Measured
from irlint_checks.core.rule import Setup
from irlint_checks.core.toolchains import TOOLCHAINS, Release
from irlint_checks.onnx.back_ends.probed import Forms
from irlint_checks.onnx.graph import Node

KNOWN = TOOLCHAINS["onnxruntime"].known
_RELEASES = Measured(KNOWN)
FORMS = Forms(__package__)
OPEN_END = 99
_CPU_BUILDS = frozenset(
    ("onnxruntime", "onnxruntime-azure", "onnxruntime-training-cpu", "ort-nightly")
)


class Limits(NamedTuple):
    ir_version: int
    opsets: dict[str, int]


class Kernel(NamedTuple):
    first: int
    last: int
    types: dict[str, frozenset[str]]
    """For each type variable, the types in short: `float`, `seq(float)`."""

    def covers(self, since: int) -> bool:
        """A kernel with no last opset does not cover a later version of its operator."""
        return self.first == since or self.first < since <= self.last < OPEN_END


def has_gpu(setup: Setup) -> bool:
    """Whether the build that was found has another provider, which may take the node."""
    return not _CPU_BUILDS.issuperset(setup.selection.choice.packages)


def beyond(release: Release) -> bool:
    """Whether a release is newer than the tables, and so may have what they lack."""
    return release.stands_in and release.known == KNOWN[-1]


@cache
def limits(release: str) -> Limits:
    ir_version, opset, ml_opset = map(int, _table("limits.tsv")[release][0])
    return Limits(ir_version, {"": opset, "ai.onnx.ml": ml_opset, "com.microsoft": 1})


def can_judge(node: Node, release: Release) -> bool:
    """False where the tables do not reach, or where the model's opset is the fault."""
    highest = limits(release.known).opsets.get(node.domain)
    return not beyond(release) and (highest is None or (node.opset or 0) <= highest)


@cache
def opsets_of(op: str, release: str) -> range:
    """The opsets at which a release knows an operator."""
    for first, withdrawn in _rows("operators.tsv", op, release):
        return range(int(first), 2**63 if withdrawn == "-" else int(withdrawn))
    return range(0)


@cache
def kernels(op: str, release: str) -> list[Kernel]:
    return [
        Kernel(int(first), int(last), {name: frozenset(names.split("|")) for name, names in pairs})
        for first, last, types in _rows("kernels.tsv", op, release)
        for pairs in [re.findall(r"(\w+)=(\S+)", types)]
    ]


def _rows(table: str, op: str, release: str) -> list[list[str]]:
    rows = _table(table).get(op, ())
    return [rest for first, last, *rest in rows if release in _RELEASES.read(f"{first}-{last}")]


@cache
def _table(name: str) -> dict[str, list[list[str]]]:
    """The rest of each row, by its first column."""
    table: dict[str, list[list[str]]] = {}
    for key, *rest in read_rows(__package__, name):
        table.setdefault(key, []).append(rest)
    return table
