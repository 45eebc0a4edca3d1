"""Data types as TVM spells them: `float16`, `int8x4`, `float8_e4m3fn`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_NAME = re.compile(
    r"(bfloat|tfloat|float|uint|int|bool|handle)(\d{0,3})(_e\dm\d[a-wyz0-9]*)?(?:x(\d{1,4}))?"
)
_DEFAULT_BITS = {"bool": 8, "handle": 64, "bfloat": 16}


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
