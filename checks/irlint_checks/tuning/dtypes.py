"""The names of TVM's data types."""

import re

FIRST_WITH_NEW_NAMES = "0.20"

_RENAMED = {
    "e4m3_float8": "float8_e4m3fn",
    "e5m2_float8": "float8_e5m2",
    "e2m1_float4": "float4_e2m1fn",
}
_DTYPE = re.compile(r"(?:u?int|b?float|bool|handle)\d*(?:_\w+)?(?:x\w*)?|void|custom\[.*|")


def current_name(dtype: str) -> str:
    """The name from TVM 0.20 on."""
    scalar, times, lanes = dtype.partition("x")
    return _RENAMED.get(scalar, scalar) + times + lanes


def is_dtype(text: str) -> bool:
    """Whether some release may take it."""
    return bool(_DTYPE.fullmatch(current_name(text)))
