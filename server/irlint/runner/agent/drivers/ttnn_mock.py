"""Sets ttnn up to run with no hardware, without touching the installed package.

Checks, shapes and allocation are real; kernels are neither built nor run. Opening a device still
asks for a RISC-V compiler that the wheel lacks, so a script that writes empty programs stands in.
"""

from __future__ import annotations

import os
import struct
import tempfile
from importlib.util import find_spec
from pathlib import Path

_COMPILER = """#!/bin/sh
[ "$1" = --version ] && { echo "placeholder 0"; exit 0; }
out= dep=
while [ $# -gt 0 ]; do case "$1" in -o) out=$2;; -MF) dep=$2;; esac; shift; done
case "$out" in "") ;; *.elf*) cp "$(dirname "$0")/empty.elf" "$out";; *) : > "$out";; esac
[ -z "$dep" ] || echo "$out: " > "$dep"
"""


def use_mock_cluster(parent: Path, descriptor: str) -> None:
    spec = find_spec("ttnn")
    assert spec and spec.origin
    package = Path(spec.origin).parent
    scratch = Path(tempfile.mkdtemp(dir=parent))
    root = scratch / "root"
    tools = root / "runtime/sfpi/compiler/bin"
    tools.mkdir(parents=True)
    for entry in package.iterdir():
        if entry.name != "runtime":
            (root / entry.name).symlink_to(entry)
    (root / "runtime/hw").symlink_to(package / "runtime/hw")
    (tools / "empty.elf").write_bytes(_empty_program())
    (tools / "riscv-tt-elf-g++").write_text(_COMPILER)
    (tools / "riscv-tt-elf-g++").chmod(0o755)
    (scratch / "cluster.yaml").write_text(descriptor, encoding="utf-8")
    os.environ.update(
        TT_METAL_MOCK_CLUSTER_DESC_PATH=str(scratch / "cluster.yaml"),
        TT_METAL_SLOW_DISPATCH_MODE="1",  # with fast dispatch, the mock fails valid programs
        TT_METAL_RUNTIME_ROOT=str(root),
        TT_METAL_HOME=str(root),
        TT_METAL_CACHE=str(scratch / "cache"),  # keeps the empty kernels out of the real cache
        TT_METAL_INSPECTOR="0",
        TT_METAL_INSPECTOR_RPC="0",
        TT_METAL_SHM_TRACKING_DISABLED="1",
        TT_LOGGER_LEVEL="fatal",
        LOGURU_LEVEL="ERROR",
        OMPI_MCA_btl="self",
        OMPI_MCA_pml="ob1",
        OMP_NUM_THREADS="1",
    )


def _empty_program() -> bytes:
    """A RISC-V executable that just returns. ttnn's loader insists on a relocation section."""
    address, body_at = 0x1000, 128
    code = struct.pack("<4I", 0x13, 0x13, 0x13, 0x8067)
    relocations = struct.pack("<IIi", address, (1 << 8) | 51, 0)
    symbols = bytes(16) + struct.pack("<IIIBBH", 1, address, len(code), 0x12, 0, 1)
    names = b"\0.text\0.rela.text\0.symtab\0.strtab\0.shstrtab\0"
    sections = [  # name, type, flags, address, content, link, info, entry size
        (b".text", 1, 6, address, code, 0, 0, 0),
        (b".rela.text", 4, 0x40, 0, relocations, 3, 1, 12),
        (b".symtab", 2, 0, 0, symbols, 4, 1, 16),
        (b".strtab", 3, 0, 0, b"\0_start\0", 0, 0, 0),
        (b".shstrtab", 3, 0, 0, names, 0, 0, 0),
    ]
    body, table = b"", bytes(40)
    for name, kind, flags, start, content, link, info, size in sections:
        name_at, offset = names.index(b"\0" + name + b"\0") + 1, body_at + len(body)
        fields = (name_at, kind, flags, start, offset, len(content), link, info, 4, size)
        table += struct.pack("<10I", *fields)
        body += content + bytes(-len(content) % 16)
    header = b"\x7fELF\1\1\1" + bytes(9)
    header += struct.pack("<HHIIIII", 2, 243, 1, address, 52, body_at + len(body), 0)
    header += struct.pack("<6H", 52, 32, 1, 40, 6, 5)
    segment = struct.pack("<8I", 1, body_at, address, address, len(code), len(code), 5, 16)
    return (header + segment).ljust(body_at, b"\0") + body + table
