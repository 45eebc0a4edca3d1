"""The targets that irlint knows, and their limits.

Shared memory is the most that one block can opt in to, as the vendors publish it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.core.wording import UsageError, nearest_name

STATIC_SHARED_BYTES = 48 << 10
"""What CUDA allows a kernel to declare with a fixed size."""


class Target(NamedTuple):
    name: str
    family: str
    warp_size: int | None = None
    shared_bytes: int | None = None
    max_threads: int | None = None
    suffix: str = ""
    """The `a` of `sm_90a` or the `f` of `sm_100f`."""

    @property
    def arch(self) -> str:
        """The name that a compiler is given."""
        return self.name + self.suffix

    @property
    def is_family(self) -> bool:
        """Whether it is a GPU of which only the maker is known."""
        return self.name in ("cuda", "rocm")

    @property
    def capability(self) -> int | None:
        """The CUDA compute capability: 90 for `sm_90`."""
        return int(self.name.removeprefix("sm_")) if self.name.startswith("sm_") else None


_CUDA_SHARED_KIB = {
    **dict.fromkeys((20, 21, 30, 32, 35, 37, 50, 52, 53, 60, 61, 62), 48),
    70: 96, 72: 96, 75: 64, 80: 163, 86: 99, 87: 163, 88: None, 89: 99, 90: 227,
    100: 227, 101: 227, 103: 227, 107: 227, 110: 227, 120: 99, 121: 99,
}  # fmt: skip
_ROCM_WARP_AND_KIB = (
    (64, 32, "600 601 602"),
    (64, 64, "700 701 702 703 704 705 801 802 803 805 810"),
    (64, 64, "900 902 904 906 908 909 90a 90c 940 941 942"),
    (64, 160, "950"),
    (32, 64, "1010 1011 1012 1013 1030 1031 1032 1033 1034 1035 1036"),
    (32, 64, "1100 1101 1102 1103 1150 1151 1152 1153 1200 1201"),
    (32, 320, "1250 1251"),
)
_USUAL_PRODUCTS = {
    "sm_70": ("Tesla V100-SXM2-32GB", 80, 32, 6), "sm_75": ("Tesla T4", 40, 16, 4),
    "sm_80": ("NVIDIA A100-SXM4-80GB", 108, 80, 40), "sm_86": ("NVIDIA A10", 72, 24, 6),
    "sm_89": ("NVIDIA GeForce RTX 4090", 128, 24, 72), "sm_90": ("NVIDIA H200", 132, 140, 50),
    "sm_100": ("NVIDIA B200", 148, 178, 126), "sm_120": ("NVIDIA GeForce RTX 5090", 170, 32, 96),
    "gfx90a": ("AMD Instinct MI210", 104, 64, 8), "gfx942": ("AMD Instinct MI300X", 304, 192, 4),
}  # fmt: skip
"""A name, its multiprocessors, its memory in GiB and its L2 cache in MiB."""
_MEASURED_TPUS = "cv180x cv181x cv182x cv183x cv184x cv186x bm1684 bm1684x bm1688 bm1690"
_TPU_CHIPS = f"{_MEASURED_TPUS} bm1684x2 bm1690e sg2262 sg2380 sgtpuv8"
_RKNN_CHIPS = "rk3562 rk3566 rk3568 rk3576 rk3588 rv1103 rv1103b rv1106 rv1106b rv1126b"
_UNMODELLED = ("hexagon", "trn", "ascend", "grayskull", "quasar")
"""The compilers know these. No rule does, so their code is judged as with no target."""

TARGETS = {
    target.name: target
    for target in (
        *(
            Target(f"sm_{number}", "cuda", 32, kib and kib << 10, 1024)
            for number, kib in _CUDA_SHARED_KIB.items()
        ),
        Target("cuda", "cuda", 32, None, 1024),
        *(
            Target(f"gfx{number}", "rocm", warp, kib << 10, 1024)
            for warp, kib, numbers in _ROCM_WARP_AND_KIB
            for number in numbers.split()
        ),
        Target("rocm", "rocm", None, 64 << 10, 1024),
        Target("metal", "metal", 32, 32 << 10, 1024),
        *(Target(name, name) for name in ("vulkan", "webgpu", "opencl")),
        *(Target(name, "cpu") for name in ("llvm", "c")),
        *(Target(name, "tpu") for name in _TPU_CHIPS.split()),
        *(Target(name, "rknpu") for name in _RKNN_CHIPS.split()),
        *(Target(name, "tenstorrent") for name in ("wormhole_b0", "blackhole")),
        *(Target(name, name) for name in _UNMODELLED),
    )
}

_COMMON = {
    "cuda": "sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121",
    "rocm": "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1151 gfx1200 gfx1201",
    "tpu": _MEASURED_TPUS,
    "rknpu": "rk3588",
}
_BRANDS = r"(nvidia|geforce|tesla|amd|radeon|instinct|apple|tenstorrent)+"
_EDITIONS = r"(\d+gb?|sxm\d?|pcie|hbm\de?|nvl|oam|ti|super|laptop|gpu|generation|xtx?|gre)*"


def is_common(target: Target) -> bool:
    """Whether "any target" includes it. The others count only when they are named."""
    return target.name in _COMMON.get(target.family, target.name).split()


def find_target(name: str) -> Target | None:
    """The target with that name, or the one in the product with that name."""
    name = name.strip().lower()
    if name in TARGETS:
        return TARGETS[name]
    base = TARGETS.get(name[:-1])
    if base and (base.capability or 0) >= 90 and name.endswith(("a", "f")):
        return base._replace(suffix=name[-1])
    # ROCm's tools print the features too, as in `gfx942:sramecc+:xnack-`.
    return TARGETS.get(name.partition(":")[0]) if name.startswith("gfx") else _in_product(name)


def parse_target(name: str) -> Target:
    if target := find_target(name):
        return target
    raise UsageError(f"unknown target `{name}`; {_advice(name.lower())}")


def parse_targets(text: str) -> Iterator[Target]:
    """Those of a list with commas or spaces, in which a product's name may have spaces too."""
    for part in text.split(","):
        words = part.split()
        while words:
            names = (" ".join(words[:count]) for count in range(min(len(words), 8), 0, -1))
            name = next(filter(find_target, names), " ".join(words))
            yield parse_target(name)
            words = words[len(name.split()) :]


@cache
def products() -> dict[str, list[str]]:
    """The other names of each target."""
    rows = json.loads(read_data(__package__, "products.json"))["products"]
    return {arch: names.split(", ") for arch, names in rows.items()}


def _in_product(name: str) -> Target | None:
    """Drivers, shops and TVM's tags each put other words around a model's name."""
    model = re.sub(f"^{_BRANDS}", "", _squeezed(name))
    for end in range(len(model), 0, -1):
        if (arch := _models().get(model[:end])) and _is_edition(name, model[end:]):
            return find_target(arch)
    return None


def _is_edition(name: str, rest: str) -> bool:
    """`A100-80GB` is an A100. `A1000 8GB` is not, though its letters could be split that way."""
    words = re.findall(r"[a-z0-9]+", name)
    on_boundary = any("".join(words[start:]) == rest for start in range(len(words)))
    return bool(re.fullmatch(_EDITIONS, rest)) and (on_boundary or not rest[:1].isdigit())


@cache
def _models() -> dict[str, str]:
    return {_squeezed(name.lower()): arch for arch, names in products().items() for name in names}


def usual_product(target: Target) -> dict[str, object]:
    """The properties of one GPU of an architecture, by torch's names for them."""
    if target.name not in _USUAL_PRODUCTS:
        return {}
    name, multiprocessors, memory, cache = _USUAL_PRODUCTS[target.name]
    sizes = {"total_memory": memory << 30, "L2_cache_size": cache << 20}
    return {"name": name, "multi_processor_count": multiprocessors, **sizes}


def device_properties(target: Target) -> dict[str, object]:
    """All that a program is told of a GPU that is not there."""
    major, minor = divmod(target.capability or 94, 10)
    shared = target.shared_bytes or STATIC_SHARED_BYTES
    return {
        "name": target.name, "multi_processor_count": 64, "total_memory": 16 << 30,
        "L2_cache_size": 4 << 20, **usual_product(target),
        "major": major, "minor": minor, "gcnArchName": target.name, "warp_size": target.warp_size,
        "shared_memory_per_block": STATIC_SHARED_BYTES, "shared_memory_per_block_optin": shared,
        "shared_memory_per_multiprocessor": shared + 1024, "regs_per_multiprocessor": 65536,
        "max_threads_per_multi_processor": 2048, "max_threads_per_block": target.max_threads,
    }  # fmt: skip


def blocks_per_multiprocessor(
    target: Target, threads: int, registers: int, shared_bytes: int
) -> int | None:
    """Registers are given to a warp in 256s, from four files; each block reserves 1 KiB."""
    capability = target.capability or 0
    if capability < 80 or not (target.shared_bytes and threads):
        return None
    most_warps, most_blocks = (64, 32) if capability in (80, 90, 100, 103) else (48, 16)
    most_blocks = 24 if capability in (89, 110, 120, 121) else most_blocks
    warps, per_warp = -(-threads // 32), -(-registers // 8) * 256
    by_registers = 4 * (16384 // per_warp) // warps
    by_memory = (target.shared_bytes + 1024) // (shared_bytes + 1024)
    return min(most_blocks, most_warps // warps, by_registers, by_memory)


def _squeezed(name: str) -> str:
    return re.sub(r"[\s/_-]+", "", name)


def _advice(name: str) -> str:
    """Similar digits say nothing of similar hardware, so only other slips get a guess."""
    digits = re.sub(r"\D", "", name)
    alike = (known for known in TARGETS if re.sub(r"\D", "", known) == digits)
    if nearest := nearest_name(name.replace("compute", "sm"), alike, cutoff=0.7):
        return f"did you mean `{nearest}`?"
    return "name an architecture, such as `sm_90` or `gfx942`, or a product, such as `H100`"
