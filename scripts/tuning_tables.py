"""Regenerates the tables of nodes, operators and targets in `checks/irlint_checks/tuning/data`.

usage: python scripts/tuning_tables.py TVM_CHECKOUT PYTHON...

A release is read from its tag in a clone of apache/tvm, unless one of the interpreters has it
installed: then the real build is asked. That works from TVM 0.25 on.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

DATA = Path(__file__).parent.parent / "checks/irlint_checks/tuning/data"
WORKLOAD_HEADERS = re.compile(
    r"include/tvm/(ir/(expr|type|module|function|op|source_map|span)|parser/source_map"
    r"|tirx?/(expr|stmt|var|buffer|function|index_map)|relax/struct_info)\.h"
)
ALSO_IN_WORKLOADS = {
    *("DictAttrs", "ir.DictAttrs", "relax.expr.ShapeExpr", "tirx.IndexMap", "tirx.IterVar"),
    *("ir.IRModule", "ir.SourceMap", "ir.Range", "ir.Span", "ir.SourceName"),
    *("tirx.TileLayout", "tirx.Iter", "tirx.Axis", "s_tir.MatchBufferRegion"),
    *("runtime.BoxInt", "runtime.BoxBool", "runtime.BoxFloat"),
}
LOW_LEVEL = ("ir.", "prim.", "s_tir.", "tirx.")
# These are declared outside the headers, or by templates.
BUILT_IN = {
    "Array Map runtime.String": (8, 20),
    "runtime.BoxInt runtime.BoxBool runtime.BoxFloat": (18, 20),
    "ffi.Array ffi.Map ffi.String bool int float": (21, None),
}
OPTION_TYPES = {"array": "list", "target": "target", "str": "str", "bool": "bool", "int": "int"}


def main(checkout, pythons):
    from irlint_checks.core.toolchains import TOOLCHAINS

    releases = TOOLCHAINS["tvm"].known
    asked = [json.loads(run(python, __file__, "--ask")) for python in pythons]
    builds = {build["release"]: build for build in asked}
    found = {release: builds.get(release) or read_tag(checkout, release) for release in releases}
    wanted = ALSO_IN_WORKLOADS.union(*(build["in_workloads"] for build in found.values()))
    for release, build in found.items():
        build["nodes"] = {key: fields for key, fields in build["nodes"].items() if key in wanted}
        minor = int(release.split(".")[1])
        for keys, (first, last) in BUILT_IN.items():
            if first <= minor <= (last or minor):
                build["nodes"].update(dict.fromkeys(keys.split(), ()))
    write("nodes", "each type of IR node, and each field that its reader requires", found)
    write("targets", "each kind of target, and each of its options as NAME:TYPE", found)
    write("operators", "each operator, by namespace (only builds were asked)", found)


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def write(table, what, found):
    """One row for each name: its releases, then its members grouped by theirs."""
    exists, members = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for release, build in found.items():
        for name, names in build.get(table, {}).items():
            exists[name].add(release)
            for member in names:
                members[name][member].add(release)
    rows = []
    for name in sorted(exists):
        grouped = defaultdict(list)
        for member, releases in sorted(members[name].items()):
            grouped[spans(releases, found)].append(member)
        row = [spans(exists[name], found), {key: " ".join(value) for key, value in grouped.items()}]
        rows.append(f"    {json.dumps(name)}: {json.dumps(row)}")
    source = json.dumps(f"Written by scripts/tuning_tables.py: the TVM releases that have {what}.")
    text = f'{{\n  "source": {source},\n  "rows": {{\n' + ",\n".join(rows) + "\n  }\n}\n"
    (DATA / f"{table}.json").write_text(text)


def spans(chosen, releases):
    runs = (list(run) for picked, run in groupby(releases, chosen.__contains__) if picked)
    return " ".join(f"{run[0]}-{run[-1]}" for run in runs)


def read_tag(checkout, release):
    nodes, in_workloads = {}, set()
    for path, text in files(checkout, release, "_type_key|DECLARE_OBJECT_INFO", "include/*.h"):
        for body in re.findall(r"(?ms)^(?:class|struct) \w+[^;{]*\{(.*?)^\};", text):
            key = re.search(r'(?:_type_key =|DECLARE_OBJECT_INFO\w*\()\s*"([\w.]+)"', body)
            if key:
                fields = re.findall(r'(?s)(?:v->Visit|\.def_r[ow])\("(\w+)"(.*?)(?=\.def|;)', body)
                nodes[key[1]] = [name for name, rest in fields if "Default" not in rest]
                if WORKLOAD_HEADERS.fullmatch(path):
                    in_workloads.add(key[1])
    sources = dict(files(checkout, release, "TVM_REGISTER_TARGET_KIND", "include", "src"))
    common = options(
        sources.pop("include/tvm/target/target_kind.h").partition("#define TVM_REG")[2]
    )
    targets = {
        kind: common + options(body)
        for text in sources.values()
        for kind, body in re.findall(r'(?s)TVM_REGISTER_TARGET_KIND\("([\w-]+)"(.*?\));', text)
    }
    return {"nodes": nodes, "in_workloads": in_workloads, "targets": targets}


def files(checkout, release, pattern, *paths):
    """The path and text, without comments, of each file of a release that holds a pattern."""
    git = ("git", "-C", checkout)
    for name in run(*git, "grep", "-lE", pattern, f"tags/v{release}.0", "--", *paths).split():
        text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", run(*git, "show", name))
        yield name.partition(":")[2], text


def options(text):
    declared = re.findall(r'add_attr_option<(.+?)>\(\s*"([\w.-]+)"', text)
    return [f"{name}:{option_type(declared_type)}" for declared_type, name in declared]


def option_type(text):
    return next((short for word, short in OPTION_TYPES.items() if word in text.lower()), "")


def ask_build():
    """Runs in the interpreter that has TVM."""
    import tvm
    import tvm.s_tir.meta_schedule
    from tvm_ffi import core, registry

    nodes, in_workloads = {}, []
    for key in map(str, registry.get_registered_type_keys()):
        info, line = core._lookup_or_register_type_info_from_type_key(key), []
        while info:
            line.append(info)
            info = info.parent_type_info
        fields = [field for info in line for field in info.fields or ()]
        nodes[key] = [field.name for field in fields if not field.c_has_default]
        bases = {info.type_key for info in line}
        is_code = bases & {"ir.BaseExpr", "ir.Expr", "tirx.Stmt"} and key.startswith(LOW_LEVEL)
        if is_code or bases & {"ir.Type", "ir.StructInfo"}:
            in_workloads.append(key)
    targets = {}
    for kind in map(str, tvm.target.Target.list_kinds()):
        declared = tvm.target.TargetKind.options_from_name(kind)
        targets[kind] = [f"{name}:{option_type(str(type_))}" for name, type_ in declared.items()]
    operators = defaultdict(list)
    for name in map(str, tvm.ir.Op.list_op_names()):
        if name.startswith(LOW_LEVEL):
            space, _, short = name.rpartition(".")
            operators[space].append(short)
    found = {
        "release": ".".join(tvm.__version__.split(".")[:2]),
        "nodes": nodes,
        "in_workloads": in_workloads,
        "targets": targets,
        "operators": operators,
    }
    print(json.dumps(found))


if __name__ == "__main__":
    if sys.argv[1:] == ["--ask"]:
        ask_build()
    elif len(sys.argv) > 1:
        main(sys.argv[1], sys.argv[2:])
    else:
        sys.exit(__doc__)
