"""What TPU-MLIR did with small probe models, by release and chip."""

from __future__ import annotations

from functools import cache

from irlint_checks.core.data import read_rows
from irlint_checks.core.hardware import Target
from irlint_checks.core.releases import Measured
from irlint_checks.core.toolchains import TOOLCHAINS

KNOWN = TOOLCHAINS["tpu-mlir"].known
RELEASES = Measured(KNOWN)
CV18XX = ("cv180x", "cv181x", "cv182x", "cv183x")
"""These share one lowering. cv184x and cv186x, despite their names, do not."""
ANY_CHIP = "bm1684x"


@cache
def first_releases(table: str) -> dict[str, str]:
    return {row[0]: row[1] for row in read_rows(__package__, table)}


def has(table: str, name: str, release: str) -> bool:
    first = first_releases(table).get(name)
    return first is not None and release in RELEASES.since(first)


def outcomes(probe: str) -> set[str]:
    """All that a probe came to anywhere."""
    return set(_outcomes().get(probe, {}).values())


def outcome(probe: str, release: str, chip: str) -> str | None:
    """`ok`, `unknown`, `import`, `lowering`, `wrong` or `other`; None if it was not measured."""
    return _outcomes().get(probe, {}).get(f"{release}:{chip}")


def measured_as(target: Target) -> str:
    return "cv181x" if target.name in CV18XX else target.name


def is_measured(release: str, target: Target) -> bool:
    return outcome("Relu", release, measured_as(target)) is not None


@cache
def _outcomes() -> dict[str, dict[str, str]]:
    (_, *columns), *rows = read_rows(__package__, "outcomes.tsv")
    return {probe: dict(zip(columns, cells, strict=True)) for probe, *cells in rows}
