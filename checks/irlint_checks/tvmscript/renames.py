"""What became of the names, keywords and attribute keys that TVM changed.

The rows come from comparing the source of its releases. `names.py` knows when each change came.
"""

from __future__ import annotations

from irlint_checks.tensors.dtypes import current_name
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.names import Member

_TYPES = ("Tensor", "Shape", "Tuple", "Func")

_RESPELT = {
    "tvm.script": {"tir": "tirx"},
    "tvm.script.parser": {"tir": "tirx"},
    "tvm.script.ir_builder": {"tir": "tirx"},
    "T": {
        "block": "sblock",
        "block_attr": "sblock_attr",
        "alloc_buffer": "sblock_alloc_buffer",
        "power": "pow",
        "LetStmt": "bind",
    },
    "Schedule": {"get_block": "get_sblock"},
    "tvm": {
        "arith": "sym",
        "register_func": "register_global_func",
        "gpu": "cuda",
        "cl": "opencl",
        "mtl": "metal",
    },
    "tvm.runtime": {"NDArray": "Tensor"},
    "tvm.relax": {"StructInfo": "Type", **{f"{t}StructInfo": f"{t}Type" for t in _TYPES}},
}
_MOVED = {
    "tvm.tir": ("tvm.tirx", "tvm.s_tir", "tvm.ir"),
    "tvm.tirx": ("tvm.s_tir", "tvm.ir", "tvm.tir"),
    "tvm.s_tir": ("tvm.tir", "tvm"),
    "tvm.tir.Block": ("tvm.s_tir.SBlock", "tvm.tirx.SBlock"),
    "tvm.tir.BlockRealize": ("tvm.s_tir.SBlockRealize", "tvm.tirx.SBlockRealize"),
    "tvm.tir.schedule.BlockRV": ("tvm.s_tir.schedule.SBlockRV",),
    "tvm.meta_schedule": ("tvm.s_tir.meta_schedule",),
    "tvm.dlight": ("tvm.s_tir.dlight",),
    "tvm.contrib": ("tvm.support",),
    **{
        f"{old}.{name}": (f"tvm.runtime.{new}",)
        for old in ("tvm.nd", "tvm.runtime.ndarray")
        for name, new in (
            ("array", "tensor"),
            ("empty", "empty"),
            ("from_dlpack", "from_dlpack"),
            ("NDArray", "Tensor"),
        )
    },
}
ADVICE = {
    "T.allocate": "use `T.alloc_buffer`",
    "T.allocate_const": "pass the data as a parameter",
    "T.realize": "use `T.alloc_buffer`",
    "T.LetStmt": "write `x: T.let = value`",
    "T.ret": "write `return value`",
    "T.StringImm": "use `I.StringImm`",
    "tvm.TVMError": "catch `RuntimeError`",
    "tvm.relay": "port the model to Relax",
    "tvm.autotvm": "tune with MetaSchedule",
    "tvm.auto_scheduler": "tune with MetaSchedule",
    "tvm.lower": "use `tvm.compile`",
    "tvm.te.create_schedule": "use `te.create_prim_func` and a `Schedule`",
    "tvm.target.cuda": 'use `tvm.target.Target("cuda")`',
}
"""For what has no successor that is used in the same way."""

KEYWORDS = {"out_sinfo": "out_ty", "sinfo_args": "ty_args"}
FIELDS = {"struct_info": "ty", "ret_struct_info": "ret_ty"}
"""Those of Relax's expressions and functions, until 0.25 and since."""
DROPPED_KEYWORDS = ("is_size_var",)
"""They can go with no change in meaning."""
ATTRIBUTES = ("noalias", "is_scheduled", "is_host_func", "is_entry_func", "is_global_func")
"""Function attributes whose prefix went from `tir.` to `tirx.` in 0.24."""


def respelling(member: Member, release: int) -> str | None:
    """Its name in a release that has it under another, older or newer."""
    spellings = _RESPELT.get(member.space, {})
    earlier = next((old for old, new in spellings.items() if new == member.name), None)
    other = spellings.get(member.name) or new_dtype(member.name) or earlier
    return other if other and release in Member(member.space, other).releases else None


def successor(name: str, release: int) -> str | None:
    """A dotted name as a release spells it; None if it has nothing like it."""
    if names.exists(name, release):
        return name
    steps = name.split(".")
    for index, member in enumerate(names.members(name), 1):
        if release in names.lacking(member) and (other := respelling(member, release)):
            return successor(".".join([*steps[:index], other, *steps[index + 1 :]]), release)
    for end in range(len(steps), 1, -1):
        for home in _MOVED.get(".".join(steps[:end]), ()):
            if names.exists(moved := ".".join([home, *steps[end:]]), release):
                return moved
    return None


def new_dtype(name: str) -> str | None:
    """The name since 0.20 of a small float type."""
    return new if (new := current_name(name)) != name else None


def other_keyword(keyword: str) -> str | None:
    return KEYWORDS.get(keyword) or next((k for k, v in KEYWORDS.items() if v == keyword), None)
