"""Measures the language server on a real project, through the real protocol.

python benchmarks/editor.py [--target NAME] [--files 8] [--edits 10] [--type FILE]... PROJECT

It edits the project's kernel files, from the smallest to the largest, beside pyflakes on each.
With `--type`, it types that file key by key instead. Nothing on disk changes.
"""

import argparse
import re
import statistics
import sys
import time
from pathlib import Path

from lsp_client import Editor
from processes import measure
from speed import KERNEL

from irlint.lsp.session import DEBOUNCE

PAIRS = {"(": ")", "[": "]", "{": "}", '"': '"'}


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def latency(editor, path, edits):
    """Each edit is a paste, whose findings are not held back. Gives both ratios to pyflakes."""
    editor.open(path)
    editor.workspace_checked()
    lines = editor.text.split("\n")
    line = next(n for n, text in enumerate(lines) if KERNEL.search(text.encode()))
    waits, completions = [], []
    for number in range(edits):
        start = time.perf_counter()
        editor.edit(line, len(lines[line]), len(lines[line]) + 99, f"  # {number}")
        time.sleep(2 * DEBOUNCE)
        asked = time.perf_counter()
        position = {"line": line, "character": lines[line].index("T.") + 2}
        assert editor.request("textDocument/completion", position=position)
        completions.append(time.perf_counter() - asked)
        editor.diagnostics()
        waits.append(time.perf_counter() - start - DEBOUNCE)
        editor.request("textDocument/codeLens")
    editor.close()
    flakes = statistics.median(
        measure((sys.executable, "-m", "pyflakes", path)).seconds for _ in range(3)
    )
    times = {"pyflakes": [flakes], "diagnostics": waits, "completion": completions}
    medians = (f"{name} {statistics.median(each) * 1000:.0f} ms" for name, each in times.items())
    print(f"{path.name}: {len(lines):,} lines, {', '.join(medians)}")
    return [each / flakes for each in waits], [each / flakes for each in completions]


def typing(editor, path):
    """From nothing, with brackets that close themselves. Each key is checked, so nothing hides."""
    text = path.read_text()
    editor.open(path)
    final = {
        (each["code"], each["message"]) for each in editor.diagnostics() if each["severity"] == 1
    }
    editor.open(path, "")
    line, column, closing, seen = 0, 0, [], {}
    keys = re.findall(r"\n *|.", text)
    for key in keys:
        overtypes = closing[-1:] == [key]
        pair = "" if overtypes else PAIRS.get(key, "")
        editor.edit(line, column, column + overtypes, key + pair)
        closing[len(closing) - overtypes :] = pair
        line, column = (line + 1, len(key) - 1) if key[0] == "\n" else (line, column + 1)
        for each in editor.diagnostics():
            if (
                each["severity"] == 1
                and (error := (each.get("code"), each["message"])) not in final
            ):
                seen.setdefault(error, line + 1)
    editor.close()
    print(f"{path.name}: {len(keys):,} keys, {len(seen)} errors that the finished text lacks")
    for (rule, message), line in seen.items():
        print(f"  while on line {line}: {rule}: {message}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--files", type=int, default=8)
    parser.add_argument("--edits", type=int, default=10)
    parser.add_argument("--type", type=Path, action="append", metavar="FILE")
    arguments = parser.parse_args()
    root = arguments.project.resolve()
    settings = {"target": [arguments.target], "toolchain": ["tilelang=0.1.16"]}
    with Editor(root, **settings, checkWorkspace=not arguments.type) as editor:
        for path in arguments.type or ():
            typing(editor, path.resolve())
        if arguments.type:
            return
        editor.workspace_checked()
        files = (path for path in root.rglob("*.py") if b"T.Kernel(" in path.read_bytes())
        files = sorted(files, key=lambda path: (path.stat().st_size, path))
        steps = range(arguments.files)
        chosen = [files[n * (len(files) - 1) // max(arguments.files - 1, 1)] for n in steps]
        ratios = [latency(editor, path, arguments.edits) for path in chosen]
        for name, lists in zip(
            ("diagnostics", "completion"), zip(*ratios, strict=True), strict=True
        ):
            every = [ratio for each in lists for ratio in each]
            median = statistics.median(every)
            print(f"{name}: median {median:.2f}, p95 {p95(every):.2f} times pyflakes")
        print(f"with its worker: {editor.megabytes():.0f} MiB now, {editor.peak:.0f} MiB at most")


if __name__ == "__main__":
    main()
