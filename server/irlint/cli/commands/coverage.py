"""Show which kernels, functions and tensor operations have the values that the rules need."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from irlint.cli import options, summary
from irlint.cli.batch import check_files
from irlint.engine import Engine
from irlint.output.json import write_list
from irlint.output.text import printable, shown_path
from irlint.project.discovery import discover
from irlint.project.schedule import is_python
from irlint_checks.core.coverage import CHECKED, UNCHECKED, Unit
from irlint_checks.core.finding import Notice
from irlint_checks.core.wording import listing

_MAX_NAMED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="default: this folder")
    options.add_setup_arguments(parser)
    add("--output-format", choices=("full", "json"), default="full")
    add("--fail-under", type=float, metavar="PERCENT", help="exit with 1 if less is fully checked")


def run(arguments: argparse.Namespace) -> int:
    engine = Engine(options.overrides(arguments))
    found = list(discover(arguments.paths or ["."], engine.settings))
    files = [str(path) for path in found if isinstance(path, Path) and is_python(str(path))]
    results = check_files(engine, files, 0)
    pairs = [(path, unit) for path, each in zip(files, results, strict=True) for unit in each.units]
    units = [unit for _, unit in pairs]
    if arguments.output_format == "json":
        write_list([_record(*pair) for pair in pairs], sys.stdout)
    else:
        for path, unit in pairs:
            if unit.status != CHECKED:
                print(printable(f"{shown_path(path)}:{unit.line}: {_explained(unit)}"))
        print(summary.share(engine, files, units, detailed=True) or "There is nothing to cover.")
    sys.stdout.flush()
    notices = [notice for notice in found if isinstance(notice, Notice)]
    notices += (notice for each in results for notice in each.notices)
    if options.print_notices(notices, verbose=True):
        return 2
    checked = sum(unit.status == CHECKED for unit in units)
    return int(100 * checked < (arguments.fail_under or 0) * max(len(units), 1))


def _record(path: str, unit: Unit) -> dict[str, object]:
    fields = ("line", "name", "kind", "status", "missing", "function")
    return {"file": shown_path(path), **{name: getattr(unit, name) for name in fields}}


def _explained(unit: Unit) -> str:
    if unit.status == UNCHECKED:
        return f"`{unit.name}` is unchecked: evaluation never reaches it"
    named = [f"`{name}`" if " " not in name else name for name in unit.missing[:_MAX_NAMED]]
    text = f"`{unit.name}` is partly checked, with no certain value for {listing(named)}"
    stated = ", ".join(f"{name}=..." for name in unit.to_state)
    if stated and unit.function:
        return f"{text}; put `# irlint: values {stated}` above `{unit.function}`"
    return text
