"""Counts the top-level PrimFuncs of old scripts that a real TVM parses after `irlint migrate`.

    python scripts/tvmscript_migration.py OLD_SCRIPTS .toolchains/tvm-0.27/bin/python

Each function is parsed on its own, after those statements above it that can run. This runs the
scripts' top level, so give it only code that you trust.
"""

import ast
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main(folder, python):
    with tempfile.TemporaryDirectory() as scratch:
        once, twice = Path(scratch, "once"), Path(scratch, "twice")
        for source, output in ((folder, once), (once, twice)):
            command = ["migrate", str(source), "--to", "tvm=0.27", "--output", str(output)]
            subprocess.run(
                [sys.executable, "-m", "irlint", *command], capture_output=True, check=False
            )
        files = sorted(once.rglob("*.py"))
        again = [twice / each.relative_to(once) for each in files]
        changed = sum(
            b.exists() and a.read_bytes() != b.read_bytes()
            for a, b in zip(files, again, strict=True)
        )
        lines = subprocess.check_output([python, __file__, "--parse", *files], text=True)
    results = [json.loads(line) for line in lines.splitlines() if line.startswith("[")]
    failed = [result for result in results if result[2]]
    for name, function, error in failed:
        print(f"{name}: {function}: {error}")
    parsed, total = len(results) - len(failed), len(results)
    print(f"{parsed} of {total} PrimFuncs in {len(files)} files parse ({parsed / total:.1%})")
    print(f"a second migration changed {changed} files")


def parse_all(paths):
    for name in ("tvm.script.tirx", "tvm.s_tir"):  # once, for all the children
        importlib.import_module(name)

    for path in paths:
        if os.fork() == 0:
            parse_file(path)
            os._exit(0)
        os.wait()


def parse_file(path):
    module = sys.modules["migrated"] = type(sys)("migrated")
    module.__file__ = path
    for node in ast.parse(Path(path).read_text()).body:
        decorators = [ast.unparse(each) for each in getattr(node, "decorator_list", ())]
        # Importing the intrinsics takes half a minute, and only schedules use them.
        is_slow = isinstance(node, (ast.Import, ast.ImportFrom)) and "intrin" in ast.unparse(node)
        if is_slow or isinstance(node, (ast.If, ast.ClassDef)):
            continue
        try:
            exec(compile(ast.Module([node], []), path, "exec"), module.__dict__)
            error = None
        except Exception as failure:
            error = " ".join(str(failure).split())[:200] or type(failure).__name__
        if any(".prim_func" in text for text in decorators):
            print(json.dumps([Path(path).name, node.name, error]), flush=True)


if __name__ == "__main__":
    parse_all(sys.argv[2:]) if sys.argv[1] == "--parse" else main(*sys.argv[1:])
