"""Compares irlint's findings with the toolchains' verdicts under `tests/reference`.

python benchmarks/recall.py [--verbose] [DOMAIN...]

A faulty input is caught by an error or a warning in the right place. An error on an input that the
toolchain accepts is a false error.
"""

import argparse
import json
from collections import Counter
from functools import cache
from pathlib import Path

from irlint.engine import Engine
from irlint.project.files import file_source
from irlint.project.settings import Overrides
from irlint_checks.core.finding import Severity

REFERENCE = Path(__file__).resolve().parents[1] / "tests/reference"
WORKLOADS = "database_workload.json"


@cache
def engine(toolchains, targets):
    return Engine(
        Overrides.parse("the case", toolchains=toolchains, targets=targets, isolated=True)
    )


def findings_for(folder, row):
    """Each with the lines of its file where one belongs."""
    toolchains = tuple(f"{name}={release}" for name, release in row["toolchain"].items())
    checker = engine(toolchains, tuple(filter(None, [row.get("target")])))
    path = folder / row["file"]
    files = {path: row.get("lines", [])}
    if path.suffix == ".json" and path.with_name(WORKLOADS).exists():
        files.setdefault(path.with_name(WORKLOADS), row.get("workload_lines", [None]))
    for file, lines in files.items():
        yield from ((each, lines) for each in checker.check(file_source(file), ()).findings)


def outcome(folder, row):
    found = [pair for pair in findings_for(folder, row) if pair[0].severity > Severity.INFO]
    if row["verdict"] != "accepts":
        placed = (is_placed(each, lines, row.get("nodes", [])) for each, lines in found)
        return "caught" if any(placed) else "missed"
    if any(each.severity is Severity.ERROR for each, _ in found):
        return "false error"
    if row.get("warn"):
        return "caught" if found else "missed"
    return "needless warning" if found else "clean"


def is_placed(finding, lines, nodes):
    _, span, node, _ = finding.location
    return not (lines or nodes) or (span and span.line in lines) or node in nodes


def outcomes(folder):
    for line in (folder / "expected.jsonl").read_text().splitlines():
        row = json.loads(line)
        yield row, outcome(folder, row)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("domains", nargs="*", metavar="DOMAIN")
    parser.add_argument("--verbose", action="store_true", help="list what falls short")
    arguments = parser.parse_args()
    for expected in sorted(REFERENCE.glob("*/*/expected.jsonl")):
        name = expected.parent.relative_to(REFERENCE)
        if arguments.domains and name.parts[0] not in arguments.domains:
            continue
        counts = Counter()
        for row, result in outcomes(expected.parent):
            counts[result] += 1
            if arguments.verbose and result not in ("caught", "clean"):
                print(f"  {result}: {row['file']}")
        faulty = counts["caught"] + counts["missed"]
        print(
            f"{name}: {counts['caught']} of {faulty} faults caught;",
            f"on {counts.total() - faulty} valid inputs,",
            f"{counts['false error']} errors and {counts['needless warning']} warnings",
        )


if __name__ == "__main__":
    main()
