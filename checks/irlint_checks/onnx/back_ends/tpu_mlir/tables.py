"""What TPU-MLIR did with small probe models, by release and chip."""

from __future__ import annotations

from functools import cache

from irlint_checks.core.data import read_data
from irlint_checks.core.hardware import Target
from irlint_checks.core.toolchains import TOOLCHAINS, Release, version

KNOWN = TOOLCHAINS["tpu-mlir"].known
CV18XX = ("cv180x", "cv181x", "cv182x", "cv183x")
"""These share one lowering. cv184x and cv186x, despite their names, do not."""
ANY_CHIP = "bm1684x"


@cache
def first_releases(table: str) -> dict[str, str]:
    return {row[0]: row[1] for row in _rows(table)}


def has(table: str, name: str, release: str) -> bool:
    first = first_releases(table).get(name)
    return first is not None and version(first) <= version(release)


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


def neighbours(release: Release) -> tuple[str, ...]:
    """The measured release, or the two around one that was not measured."""
    at = KNOWN.index(release.known)
    between = release.version != version(release.known)
    return KNOWN[at : at + 1 + between]


@cache
def _outcomes() -> dict[str, dict[str, str]]:
    (_, *columns), *rows = _rows("outcomes.tsv")
    return {probe: dict(zip(columns, cells, strict=True)) for probe, *cells in rows}


def _rows(table: str) -> list[list[str]]:
    lines = read_data(__package__, table).splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
