"""Writes the table of ttnn's names and signatures, release by release.

    python scripts/ttnn_api.py PYTHON FOLDER...

PYTHON must have ttnn's dependencies. Each folder holds one release, as made by
`pip install --no-deps --target FOLDER ttnn==VERSION`. The other releases keep their rows.
"""

import enum
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from api_table import default_text, update, words_of

MODULES = ("", "experimental", "transformer", "kv_cache")
CLASSES = ("Tensor", "MeshDevice", "Shape")
ENUMS = (
    "BufferType DataType FabricConfig Layout MathFidelity ShardOrientation ShardStrategy "
    "TensorMemoryLayout Topology UnaryOpType"
)
RARELY_CALLED = re.compile(r"^moreh_|_bw$|deepseek|^experimental\.(test|prim)")

# ttnn's Python functions check no types themselves, but hand these on to code that does.
_UPLOAD = {
    "tensor": "torch|None",
    "dtype": "DataType|None",
    "layout": "Layout|None",
    "device": "MeshDevice|None",
    "memory_config": "MemoryConfig|None",
    "mesh_mapper": "TensorToMesh|None",
}
HANDED_ON = {
    "from_torch": _UPLOAD,
    "as_tensor": {**_UPLOAD, "tensor": "any"},
    "to_torch": {"tensor": "Tensor", "mesh_composer": "MeshToTensor|None"},
    "open_mesh_device": {"mesh_shape": "MeshShape|None"},
    "ShardTensorToMesh": {"mesh_device": "MeshDevice", "dim": "int"},
    "ConcatMeshToTensor": {"mesh_device": "MeshDevice", "dim": "int"},
    "ConcatMesh2dToTensor": {"mesh_device": "MeshDevice", "dims": "[int]"},
}
# The signature that it prints is written by hand, and leaves out the defaults.
OPEN_DEVICE = (
    "* device_id:int l1_small_size:int= trace_region_size:int= num_command_queues:int= "
    "dispatch_core_config:any= worker_l1_size:int="
)
SEQUENCES = ("Sequence", "list", "List")


def split(text, separator):
    """At the separators outside brackets."""
    parts, depth, start = [], 0, 0
    for index, char in enumerate(text):
        depth += (char in "([{<") - (char in ")]}>")
        if char == separator and not depth:
            parts.append(text[start:index])
            start = index + 1
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def kinds(annotation):
    """The alternatives of an annotation, in a few words: `int`, `Tensor`, `[int]`, `any`."""
    if len(options := split(annotation, "|")) > 1:
        return [kind for option in options for kind in kinds(option)]
    head, _, inner = annotation.removesuffix("]").partition("[")
    head = head.rpartition(".")[2].removeprefix("Cpp")
    if head in ("Optional", "Union"):
        nested = [kind for option in split(inner, ",") for kind in kinds(option)]
        return nested + ["None"] * (head == "Optional")
    if head == "Annotated":
        return kinds(split(inner, ",")[0])
    if head in SEQUENCES:
        element = set(kinds(inner))
        return [f"[{element.pop()}]" if element in ({"int"}, {"Tensor"}) else "[any]"]
    plain = head.isidentifier() and not inner and (head[0].isupper() or head == annotation)
    return [head if plain and head not in ("object", "PathLike", "Any", "handle") else "any"]


def from_binding(text):
    """The words for the signature that pybind11 or nanobind prints."""
    if " -> " not in text or "\\*" in text:  # written by hand
        return OPEN_DEVICE.split() if text.startswith("def open_device(") else None
    inside, _, result = text[text.index("(") + 1 :].rpartition(") -> ")
    words = []
    for parameter in split(inside, ","):
        name, _, rest = parameter.partition(": ")
        if name.startswith("*") and name != "*":
            return None
        if name == "*":
            words.append(name)
        elif name != "/":
            annotation, optional, default = rest.partition(" = ")
            options = "|".join(dict.fromkeys(kinds(annotation or "object")))
            ending = f"={default_text(default)}" if optional or "=" in name else ""
            words.append(f"{name.partition('=')[0]}:{options}{ending}")
    return [*words, "-> Tensor"] if kinds(result) == ["Tensor"] else words


def with_defaults(text, documentation, defaults):
    """nanobind writes a backslash and a number for each. Only plain ones are of use to a reader."""

    def written(match):
        value = defaults[int(match[1])]
        return repr(value) if isinstance(value, (int, float, type(None))) else "<>"

    return re.sub(r"\\=?(\d+)", written, text)


def from_python(name, function):
    def typed(word):
        parameter, equals, default = word.partition("=")
        return f"{parameter}:{HANDED_ON.get(name, {}).get(parameter, 'any')}{equals}{default}"

    words = words_of(inspect.signature(function))
    if {"*args", "**kwargs"} & set(words):
        return None
    return [word if word == "*" else typed(word) for word in words]


def overloads(name, target):
    """Empty if any of them takes arguments that cannot be told."""
    target = getattr(target, "function", target)
    constructs = inspect.isclass(target)
    if inspect.isfunction(target):
        found = [from_python(name, target)]
    else:
        wrapped = type(target).__name__.endswith("_t")
        routine = target.__init__ if constructs else type(target).__call__ if wrapped else target
        texts = [with_defaults(*each) for each in getattr(routine, "__nb_signature__", ())]
        if not texts and type(routine).__name__.startswith(("builtin_function", "instancemethod")):
            pattern = rf"^(?:\d+\. )?({routine.__name__}\(.*\) -> .*)$"
            documentation = routine.__doc__ or ""
            texts = re.findall(pattern, documentation, re.MULTILINE)
            texts = texts if "Overloaded function." in documentation else texts[:1]
        found = [from_binding(text) for text in texts]
        if constructs or wrapped:
            found = [each and each[1:] for each in found]
    usable = None not in found and not isinstance(target, enum.EnumMeta)
    return list(dict.fromkeys(map(tuple, found))) if usable else []


def describe():
    """The release that this process imports."""
    import ttnn

    api = {}
    for owner in (*MODULES, *CLASSES, *ENUMS.split()):
        holder = getattr(ttnn, owner, None) if owner else ttnn
        members = [name for name in dir(holder) if holder and not name.startswith("_")]
        for member in [*members, *["__getitem__"] * (owner == "Shape")]:
            name = f"{owner}.{member}".lstrip(".")
            target = getattr(holder, member)
            described = callable(target) and owner not in ENUMS.split()
            described &= not RARELY_CALLED.search(name) and name not in (*CLASSES, "Device")
            api[name] = overloads(name, target) if described else []
    return {"release": version("ttnn"), "api": api}


def measure(python, folder):
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "api.json")
        command = [python, Path(__file__).resolve(), "--describe", output]
        root = Path(folder).resolve()
        environment = {**os.environ, "PYTHONPATH": str(root), "TT_METAL_HOME": str(root / "ttnn")}
        subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)
        return json.loads(output.read_text())


def main(python, *folders):
    measured = (measure(Path(python).absolute(), folder) for folder in folders)
    update("ttnn", {each["release"]: each["api"] for each in measured})


if __name__ == "__main__":
    if sys.argv[1] == "--describe":
        Path(sys.argv[2]).write_text(json.dumps(describe()))
    else:
        main(*sys.argv[1:])
