"""Data types as TVM spells them: `float16`, `int8x4`, `float8_e4m3fn`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_NAME = re.compile(
    r"(bfloat|tfloat|float|uint|int|bool|handle)(\d{0,3})(_e\dm\d[a-wyz0-9]*)?(?:x(\d{1,4}))?"
)
_LENIENT = re.compile(r"(?:u?int|[bt]?float|bool|handle)\d*(?:_\w+)?(?:x\w*)?|void|custom\[.*|")
_DEFAULT_BITS = {"bool": 8, "handle": 64, "bfloat": 16}

ALIASES = {
    "half": "float16", "float": "float32", "double": "float64", "short": "int16", "int": "int32",
    "uint": "uint32", "long": "int64",
}  # fmt: skip
"""The names from C, which torch, NumPy and TileLang have too."""
FIRST_WITH_NEW_NAMES = "0.20"
_RENAMED = {
    "e4m3_float8": "float8_e4m3fn",
    "e5m2_float8": "float8_e5m2",
    "e2m1_float4": "float4_e2m1fn",
}


class DType(NamedTuple):
    name: str
    kind: str
    """`int`, `uint`, `float`, `bfloat`, `tfloat`, `bool` or `handle`."""
    bits: int
    """Of one lane, as it is stored."""
    lanes: int = 1

    @property
    def is_float(self) -> bool:
        return self.kind.endswith("float")

    @property
    def is_integer(self) -> bool:
        return self.kind.endswith("int")

    @property
    def is_plain(self) -> bool:
        """An integer or IEEE float with one lane."""
        return self.lanes == 1 and (self.is_integer or (self.kind == "float" and self.bits >= 16))

    def __str__(self) -> str:
        return self.name


BOOL = DType("bool", "bool", 8)
INT32 = DType("int32", "int", 32)
INT64 = DType("int64", "int", 64)
FLOAT32 = DType("float32", "float", 32)
LARGEST_FLOATS = {"float16": 65504.0, "float32": 3.4028234663852886e38}


def all_signed(dtypes: Iterable[DType | None]) -> bool:
    """`/` is refused between signed integers alone. With an unsigned one, it truncates."""
    return all(dtype and dtype.kind == "int" for dtype in dtypes)


@lru_cache(maxsize=512)
def parse_dtype(name: str | None) -> DType | None:
    match = _NAME.fullmatch(name or "")
    if not match:
        return None
    kind, bits, _, lanes = match.groups()
    return DType(match[0], kind, int(bits or _DEFAULT_BITS.get(kind, 32)), int(lanes or 1))


def is_sized(name: str) -> bool:
    """Whether it is a dtype that states its width, as `float16` does and `float` does not."""
    match = _NAME.fullmatch(name)
    return bool(match and match[2])


def current_name(dtype: str) -> str:
    """The name from TVM 0.20 on."""
    scalar, times, lanes = dtype.partition("x")
    return _RENAMED.get(scalar, scalar) + times + lanes


def may_be_dtype(text: str) -> bool:
    """Whether some release of TVM may take it."""
    return bool(_LENIENT.fullmatch(current_name(text)))


def scalar_names(names: Iterable[str]) -> list[str]:
    """Those of the names that are dtypes with one lane."""
    dtypes = (parse_dtype(name) for name in names if is_sized(name) or name == BOOL.name)
    return [dtype.name for dtype in dtypes if dtype and dtype.lanes == 1]
