"""The targets that irlint knows, and their limits.

Shared memory is the most that one block can opt in to, as the vendors publish it.
"""

from typing import NamedTuple

from irlint_checks.core.wording import UsageError, unknown_name


class Target(NamedTuple):
    name: str
    family: str
    warp_size: int | None = None
    shared_bytes: int | None = None
    max_threads: int | None = None

    @property
    def capability(self) -> int | None:
        """The CUDA compute capability: 90 for `sm_90`."""
        return int(self.name.removeprefix("sm_")) if self.family == "cuda" else None


_CUDA_SHARED_KIB = {
    70: 96, 72: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 90: 227,
    100: 227, 103: 227, 110: 227, 120: 99, 121: 99,
}  # fmt: skip
_ROCM_WARP_AND_KIB = {
    "gfx908": (64, 64), "gfx90a": (64, 64), "gfx942": (64, 64), "gfx950": (64, 160),
    "gfx1030": (32, 64), "gfx1100": (32, 64), "gfx1101": (32, 64), "gfx1151": (32, 64),
    "gfx1200": (32, 64), "gfx1201": (32, 64),
}  # fmt: skip
_TPU_CHIPS = "cv180x cv181x cv182x cv183x cv184x cv186x bm1684 bm1684x bm1688 bm1690"

STATIC_SHARED_BYTES = 48 << 10
"""What CUDA allows a kernel to declare with a fixed size."""

TARGETS = {
    target.name: target
    for target in (
        *(Target(f"sm_{n}", "cuda", 32, kib << 10, 1024) for n, kib in _CUDA_SHARED_KIB.items()),
        *(
            Target(name, "rocm", warp, kib << 10, 1024)
            for name, (warp, kib) in _ROCM_WARP_AND_KIB.items()
        ),
        Target("metal", "metal", 32, 32 << 10, 1024),
        *(Target(name, name) for name in ("vulkan", "webgpu", "opencl")),
        *(Target(name, "cpu") for name in ("llvm", "c")),
        *(Target(name, "tpu") for name in _TPU_CHIPS.split()),
        *(Target(name, "tenstorrent") for name in ("wormhole_b0", "blackhole")),
    )
}


def find_target(name: str) -> Target | None:
    """The target of that name. `sm_90a` and `sm_100f` have the limits of their base."""
    name = name.lower()
    return TARGETS.get(name.rstrip("af") if name.startswith("sm_") else name)


def parse_target(name: str) -> Target:
    if target := find_target(name):
        return target
    raise UsageError(unknown_name("target", name, TARGETS))
