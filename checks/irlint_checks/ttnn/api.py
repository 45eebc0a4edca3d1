"""The names and signatures of each release, without the leading `ttnn.`."""

from __future__ import annotations

from irlint_checks.api.signature import Signature
from irlint_checks.api.table import Table

TABLE = Table(__package__)
RELEASES = TABLE.releases


def overloads(name: str) -> list[Signature]:
    """Those of every release, the newest first."""
    return [each.signature for each in TABLE.overloads(name)]


def takes_tensors(name: str) -> bool:
    """Whether it is an operation on tensors, whose rules need their shapes."""
    parameters = (each for signature in overloads(name) for each in signature.parameters.values())
    return name != "deallocate" and any({"Tensor", "[Tensor]"} & set(p.kinds) for p in parameters)
