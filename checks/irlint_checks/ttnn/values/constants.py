"""ttnn's enumerations. A member is a `Const`, so it remembers where it was written."""

from __future__ import annotations

from dataclasses import dataclass

from irlint_checks.evaluator.values import Const, Value

TILE = "TILE"
ROW_MAJOR = "ROW_MAJOR"
LAYOUT_WORDS = {TILE: "tiled", ROW_MAJOR: "row-major"}
TILE_SIZE = 32
BLOCK_FLOATS = ("BFLOAT8_B", "BFLOAT4_B")
DTYPES = ("BFLOAT16", *BLOCK_FLOATS, "FLOAT32", "INT32", "UINT32", "UINT16", "UINT8")

_KINDS = (
    "BufferType", "DataType", "FabricConfig", "Layout", "ShardOrientation", "ShardStrategy",
    "TensorMemoryLayout",
)  # fmt: skip


@dataclass(frozen=True)
class Member:
    kind: str
    name: str

    @property
    def spelling(self) -> str:
        """As it is usually written after `ttnn.`."""
        short = {"DataType": self.name.lower(), "Layout": f"{self.name}_LAYOUT"}
        return short.get(self.kind, str(self))

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}"

    def __repr__(self) -> str:
        return f"ttnn.{self.spelling}"


_SHORT = {
    member.spelling: member
    for member in (
        *(Member("DataType", name) for name in DTYPES),
        *(Member("Layout", name) for name in (TILE, ROW_MAJOR)),
    )
}


def find_member(name: str) -> Member | None:
    """From a name under `ttnn`, such as `bfloat16` or `Layout.TILE`."""
    kind, _, member = name.partition(".")
    return Member(kind, member) if kind in _KINDS and member.isupper() else _SHORT.get(name)


def member_name(value: Value | None, kind: str) -> str | None:
    member = value.value if isinstance(value, Const) else None
    return member.name if isinstance(member, Member) and member.kind == kind else None


def padded(size: int) -> int:
    """Rounded up to whole tiles."""
    return -(-size // TILE_SIZE) * TILE_SIZE
